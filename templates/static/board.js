// A frame that can scroll sideways keeps a header from following the page. So a board that fits gives that up.
"use strict";

const boardFitter = new ResizeObserver(() => {
  for (const board of document.querySelectorAll(".board")) {
    board.parentElement.classList.toggle("fits", board.offsetWidth <= board.parentElement.clientWidth + 1);
  }
});
document.querySelectorAll(".board, main").forEach((box) => boardFitter.observe(box));
