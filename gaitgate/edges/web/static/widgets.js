// The parts that both pages are made of.

import { fill, h } from "./dom.js";
import { capital } from "./words.js";

const ICONS = {
  alert: "M12 3 2 20h20L12 3zM12 10v4M12 17v.1",
  camera: "M3 7h12v10H3zM15 11l6-3v8l-6-3",
  check: "m5 12.5 4.5 4.5L19 7.5",
  door: "M6 21V3h12v18M3 21h18M14 12v.1",
  key: "M11 12a4 4 0 1 1-8 0 4 4 0 0 1 8 0h10v4M17 12v3",
  locked: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
  next: "m9 6 6 6-6 6",
  plus: "M12 5v14M5 12h14",
  radio:
    "M12 12v.1M8.5 8.5a5 5 0 0 0 0 7M15.5 8.5a5 5 0 0 1 0 7M5 5a10 10 0 0 0 0 14M19 5a10 10 0 0 1 0 14",
  shield: "M12 3 4 6v6c0 4.5 3.5 8 8 9 4.5-1 8-4.5 8-9V6l-8-3z",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 14h10l1-14",
  unlocked: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 7.7-1.5",
  walk: "M2 12h4l3-7 5 14 3-7h5",
};

export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: ICONS[name] }));
export const badge = (tone, name) => h(`span.badge.${tone}`, icon(name));
export const pill = (tone, text, name) => h(`span.pill.${tone}`, name && icon(name), text);
export const brand = () =>
  h("div.brand", h("img", { src: "/static/icon.svg", alt: "" }), "gaitgate");
export const list = (items, ifEmpty) =>
  items.length ? h("ul.list", items) : h("p.empty", ifEmpty);

export function toast(text, tone = "plain") {
  const shown = h(`p.${tone}`, capital(text));
  fill(document.getElementById("toasts"), shown);
  setTimeout(() => shown.remove(), tone === "bad" ? 8000 : 4000);
}

/** Takes no second press until `act` is over, and shows what went wrong. */
export function button(style, label, act) {
  async function onclick({ currentTarget }) {
    currentTarget.disabled = true;
    try {
      await act();
    } catch (error) {
      toast(error.message, "bad");
    } finally {
      currentTarget.disabled = false;
    }
  }
  return h(`button.${style}`, { type: "button", onclick }, label);
}

export const field = (label, attributes, hint) =>
  h(
    "label.field",
    h("span", label),
    h("input", { autocomplete: "off", ...attributes }),
    hint && h("span.soft", hint),
  );

/** Passes its fields to `act`, and shows what went wrong above its last child, the buttons. */
export function form(act, ...children) {
  const problem = h("p.notice.bad", { role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    const { submitter, target } = event;
    const values = Object.fromEntries(new FormData(target, submitter));
    if (submitter) submitter.disabled = true;
    fill(problem);
    try {
      await act(values);
    } catch (error) {
      fill(problem, capital(error.message));
      target.querySelector("[type=password]")?.select();
    } finally {
      if (submitter) submitter.disabled = false;
    }
  }
  return h("form.stack", { onsubmit }, children.slice(0, -1), problem, children.at(-1));
}

/** A dialog that stays until `act` succeeds. Gives its result, or null if it was cancelled. */
export function ask({ title, body, verb, danger, act }) {
  return new Promise((resolve) => {
    let result = null;
    async function submit(values) {
      result = (await act(values)) ?? true;
      dialog.close();
    }
    const buttons = h(
      "div.row.end",
      h("button", { type: "button", onclick: () => dialog.close() }, verb ? "Cancel" : "Close"),
      verb && h(`button.primary.${danger ? "danger" : ""}`, verb),
    );
    const content = typeof body === "string" ? h("p", body) : body;
    const dialog = h(
      "dialog",
      { "aria-label": title },
      form(submit, h("h2", title), content, buttons),
    );
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(result);
    });
    document.body.append(dialog);
    dialog.showModal();
  });
}

export function copyable(text) {
  const copy = () => navigator.clipboard.writeText(text).then(() => toast("Copied"));
  return h("div.copy", h("code.grow", text), navigator.clipboard && button("small", "Copy", copy));
}

/** A walk's evidence over time, from (seconds, score) pairs. The dashes are a score of zero. */
export function plot(trace, tone) {
  // If no second of walking was added, it is only an earlier walk's score, repeated.
  if (!trace?.length || trace.every(([seconds]) => seconds === trace[0][0])) return null;
  const [width, height] = [120, 36];
  const scores = trace.map(([, score]) => score);
  const [low, high] = [Math.min(-1, ...scores), Math.max(1, ...scores)];
  const y = (score) => (2 + ((height - 4) * (high - score)) / (high - low)).toFixed(1);
  const x = (index) => ((width * index) / (scores.length - 1)).toFixed(1);
  const points = scores.map((score, index) => `${x(index)},${y(score)}`).join(" ");
  const [seconds, last] = trace.at(-1);
  return h(
    `svg.plot.${tone}`,
    { viewBox: `0 0 ${width} ${height}`, role: "img" },
    h(
      "title",
      `Score ${last} after ${Math.round(seconds)} s of walking; higher is more like the owner`,
    ),
    h("line", { x1: 0, x2: width, y1: y(0), y2: y(0) }),
    h("polygon", { points: `${x(0)},${y(0)} ${points} ${width},${y(0)}` }),
    h("polyline", { points }),
    h("circle", { cx: width, cy: y(last), r: 2.6 }),
  );
}

let audio;
// Or an iPhone, which cannot vibrate for a page, is mute when its ringer is off.
if (navigator.audioSession) navigator.audioSession.type = "playback";
// Browsers allow sound only from a context that was started by a tap.
addEventListener("click", () => (audio ??= new AudioContext()).resume(), { capture: true });

export function beep(hertz, seconds, after = 0) {
  if (!audio) return;
  const tone = new OscillatorNode(audio, { frequency: hertz });
  tone.connect(new GainNode(audio, { gain: 0.4 })).connect(audio.destination);
  tone.start(audio.currentTime + after);
  tone.stop(audio.currentTime + after + seconds);
}
