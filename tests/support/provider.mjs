// A real OpenID Connect provider on loopback. Its log-in page takes any subject, with no password.
// Arguments: the folder that .ci/tools installed into, the port, the client as JSON, and any quirks.
import { generateKeyPairSync } from "node:crypto";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";

const [tools, port, client, ...quirks] = process.argv.slice(2);
const likeOrcid = quirks.includes("orcid");
const { Provider } = await import(createRequire(`${tools}/`).resolve("oidc-provider"));

const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
const provider = new Provider(`http://localhost:${port}`, {
  clients: [JSON.parse(client)],
  jwks: { keys: [key] },
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } },
  renderError: (context, error) => { context.body = error; },
  ...(likeOrcid && { clientAuthMethods: ["client_secret_post"] }),
  claims: { openid: ["sub", "amr"], profile: ["preferred_username", "name", "email", "email_verified"] },
  conformIdTokenClaims: false,
  // Everyone claims one address, so a log-in that went by addresses would open the wrong account.
  findAccount: (_context, sub) => ({
    accountId: sub,
    claims: () => ({ sub, preferred_username: `${sub}@example.org`, name: "A Synthetic Name",
                     email: "shared@example.org", email_verified: true }),
  }),
});

provider.use(async (context, next) => {
  if (context.path === "/common/.well-known/openid-configuration") {
    context.body = { issuer: `http://localhost:${port}/{tenantid}` };
    return;
  }
  if (likeOrcid && context.path === "/token" && context.get("authorization")) {
    context.status = 401;
    context.body = { error: "invalid_client" };
    return;
  }
  if (!context.path.startsWith("/interaction/")) return next();
  if (context.method === "GET") {
    context.type = "html";
    context.body = `<form method="post"><label>Subject <input name="subject"></label><button>Go</button></form>`;
    return;
  }
  const accountId = new URLSearchParams(await text(context.req)).get("subject");
  const { params } = await provider.interactionDetails(context.req, context.res);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = accountId
    ? { login: { accountId, amr: likeOrcid ? "pwd" : ["pwd"] }, consent: { grantId: await grant.save() } }
    : { error: "access_denied" };
  context.status = 303;
  context.redirect(await provider.interactionResult(context.req, context.res, result));
});
provider.listen(Number(port), "127.0.0.1");
