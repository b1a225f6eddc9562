// One screen at a time.

import { fill, h } from "../dom.js";
import { badge, brand, button } from "../widgets.js";

const STEPS = 5; // of the set-up
let step = 0;
export const setStep = (number) => (step = number);

/** Shows what `build(done)` returns, until it calls `done`. Gives what `done` was given. */
export function screen(build) {
  return new Promise((done) => {
    const bars = Array.from({ length: STEPS }, (_, index) =>
      h(index < step ? "span.done" : "span"),
    );
    const steps =
      step > 0 && h("div.steps", { role: "img", "aria-label": `Step ${step} of ${STEPS}` }, bars);
    fill(
      document.getElementById("app"),
      h("main.stack", h("header.row.apart", brand(), steps), build(done)),
    );
    scrollTo(0, 0);
  });
}

export const resultCard = (tone, picture, title, text) =>
  h("section.card.stack.result", badge(tone, picture), h("h1", title), h("p", text));

export const result = (...what) =>
  screen((done) => [resultCard(...what), button("primary", "Continue", done)]);
