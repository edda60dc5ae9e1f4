// Turns each frame viewer into one picture with a scrubber, buttons and arrow keys. Without this file, the
// server's viewer is a form, and the report's is a strip that scrolls.
(() => {
  "use strict";

  const FRAME_MS = 125;
  const MOST_ZOOM = 12;
  const LEAST_COLOUR = 60; // between red and blue, of 255
  const STEPS = { ArrowLeft: -1, ArrowRight: 1 };
  const steppers = new Map();
  let addressTimer;

  function showInAddress(query) {
    clearTimeout(addressTimer);
    try {
      history.replaceState(null, "", query);
    } catch {
      addressTimer = setTimeout(showInAddress, 1000, query); // Safari limits how often the address may change
    }
  }

  // A chart's axis is linear, so its first and last ticks place any frame.
  function markOnCharts(frame) {
    for (const plot of document.querySelectorAll(".chart-plot > svg")) {
      const ticks = [...plot.querySelectorAll("text[text-anchor=middle]")];
      if (ticks.length < 2) continue;
      const [[from, left], [to, right]] = [ticks[0], ticks.at(-1)].map((tick) => [
        Number(tick.textContent.replaceAll(",", "")),
        parseFloat(tick.getAttribute("x")),
      ]);
      const x = `${left + ((frame - from) * (right - left)) / (to - from)}%`;
      const mark = plot.querySelector(".chart-frame") ?? plot.appendChild(document.createElementNS(plot.namespaceURI, "line"));
      Object.entries({ class: "chart-frame", x1: x, x2: x, y2: "100%" }).forEach((pair) => mark.setAttribute(...pair));
    }
  }

  // The transform that brings a picture's masks close. They are all that is not grey in it.
  function closeUp(image) {
    const { naturalWidth: width, naturalHeight: height } = image;
    if (!width) return "";
    const canvas = new OffscreenCanvas(width, height).getContext("2d");
    canvas.drawImage(image, 0, 0);
    const { data } = canvas.getImageData(0, 0, width, height);
    let [left, top, right, bottom] = [width, height, 0, 0];
    for (let at = 0; at < width * height; at++) {
      if (Math.abs(data[4 * at] - data[4 * at + 2]) < LEAST_COLOUR) continue;
      const [x, y] = [at % width, Math.floor(at / width)];
      [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x + 1), Math.max(bottom, y + 1)];
    }
    if (!right) return "";
    const fit = Math.min(image.clientWidth / width, image.clientHeight / height);
    const [across, down] = [(fit * width) / image.clientWidth, (fit * height) / image.clientHeight];
    const scale = Math.min(MOST_ZOOM, (0.7 * width) / (right - left) / across, (0.7 * height) / (bottom - top) / down);
    const shift = (middle, share) => `${(0.5 - middle) * share * 100}%`;
    return scale > 1 ? `scale(${scale}) translate(${shift((left + right) / 2 / width, across)}, ${shift((top + bottom) / 2 / height, down)})` : "";
  }

  function makeScrubber(viewer) {
    const stage = viewer.querySelector(".viewer-frames");
    const frames = [...(viewer.querySelector("template")?.content ?? stage).querySelectorAll("figure")];
    let [shown, loading, timer] = [Number(viewer.dataset.start), false, null];
    const updateAddress = () => frames[shown].dataset.query && showInAddress(frames[shown].dataset.query);
    if (frames.length < 2) return updateAddress();

    const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
    const button = (textContent, onclick) => make("button", { type: "button", className: "quiet", textContent, onclick });
    const previous = button("Previous", () => step(-1));
    const next = button("Next", () => step(1));
    const play = button("Play", () => setPlaying(timer === null));
    const zoom = button("Zoom in", () => {
      zoomed = !zoomed;
      zoom.textContent = zoomed ? "Zoom out" : "Zoom in";
      put(shown);
    });
    let zoomed = false;
    const slider = make("input", { type: "range", min: 0, max: frames.length - 1, ariaLabel: `Frame of ${viewer.dataset.viewer}` });
    const controls = make("div", { className: "viewer-controls" });
    const fault = make("p", { className: "fault", role: "status" });
    [previous.ariaKeyShortcuts, next.ariaKeyShortcuts] = Object.keys(STEPS);
    controls.append(slider, previous, play, next, zoom, make("span", { className: "hint viewer-keys", textContent: "or press ← and →" }));
    viewer.querySelector(".viewer-controls")?.remove();
    viewer.append(controls, fault);
    stage.removeAttribute("tabindex");

    function put(index) {
      shown = index;
      stage.replaceChildren(frames[index]);
      const image = frames[index].querySelector("img");
      image.style.transform = zoomed ? closeUp(image) : "";
      const { frame } = frames[index].dataset;
      if (frame) {
        markOnCharts(Number(frame));
        document.getElementById("kept-frame")?.setAttribute("value", frame);
      }
      slider.ariaValueText = frames[index].textContent.trim().replace(/\s+/g, " ");
      // A button that is really disabled would drop the keyboard's focus.
      previous.ariaDisabled = index === 0;
      next.ariaDisabled = index === frames.length - 1;
      if (timer === null) updateAddress();
    }

    // One picture is fetched at a time, and frames that the slider has passed meanwhile are skipped.
    async function follow() {
      if (loading) return;
      loading = true;
      while (shown !== slider.valueAsNumber) {
        const index = slider.valueAsNumber;
        const image = document.adoptNode(frames[index]).querySelector("img");
        image.loading = "eager";
        try {
          await image.decode();
          fault.textContent = "";
        } catch {
          fault.textContent = "That frame could not be loaded. Reload the page to try again.";
          setPlaying(false);
        }
        put(index);
      }
      loading = false;
    }

    function step(by) {
      setPlaying(false);
      slider.valueAsNumber += by;
      follow();
    }

    function advance() {
      if (loading) return;
      slider.value = (shown + 1) % frames.length;
      follow();
    }

    function setPlaying(playing) {
      if (timer !== null) updateAddress();
      clearInterval(timer);
      timer = playing ? setInterval(advance, FRAME_MS) : null;
      play.textContent = playing ? "Pause" : "Play";
    }

    slider.addEventListener("input", () => step(0));
    steppers.set(viewer, step);
    slider.value = shown;
    frames[shown] = [...stage.children].at(viewer.querySelector("template") ? 0 : shown);
    put(shown);
  }

  function isInSight(viewer) {
    const { top, bottom } = viewer.getBoundingClientRect();
    return !viewer.closest("details:not([open])") && bottom > 0 && top < innerHeight;
  }

  // The arrow keys move the viewer that has the focus, or else the first in sight. Fields and tables keep theirs.
  document.addEventListener("keydown", (event) => {
    const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    if (!(event.key in STEPS) || modified || event.target.closest("input, select, textarea, .table-wrap")) return;
    const step = steppers.get(event.target.closest("[data-viewer]") ?? [...steppers.keys()].find(isInSight));
    if (!step) return;
    event.preventDefault();
    step(STEPS[event.key]);
  });
  document.querySelectorAll("[data-viewer]").forEach(makeScrubber);
})();
