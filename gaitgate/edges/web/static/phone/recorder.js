// Records a walk with the phone in a pocket, where beeps and buzzes stand in for the screen.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { beep } from "../widgets.js";
import { capital } from "../words.js";

const POCKETING_S = 5;
const SEND_EVERY_MS = 500;
const SILENT_MS = 5000;
const HOLD_TO_STOP_MS = 1500;
const MOST_SAMPLES = 2000; // in one request
const MOST_RETRIES = 60; // a walk may leave the Wi-Fi for a while
const TRACE_SAMPLES = 240;

/** iOS asks only during a tap, so call this before awaiting anything else. */
export async function allowMotion() {
  if (!isSecureContext)
    throw new Error("browsers give motion only over HTTPS; ask for a link that starts with https");
  if (!window.DeviceMotionEvent)
    throw new Error("this browser gives no motion; open the page on your phone");
  if (
    DeviceMotionEvent.requestPermission &&
    (await DeviceMotionEvent.requestPermission()) !== "granted"
  ) {
    throw new Error("motion was not allowed; close the browser, open this page again and allow it");
  }
}

function pocketScreen(stop) {
  const [title, figure, advice, trace] = [h("h1"), h("span"), h("p"), h("polyline")];
  const ring = () => h("circle", { cx: 50, cy: 50, r: 46, pathLength: 1 });
  const arc = ring();
  let held;
  const release = () => clearTimeout(held);
  const hold = {
    onpointerdown: () => (held = setTimeout(stop, HOLD_TO_STOP_MS)),
    onpointerup: release,
    onpointerleave: release,
    onpointercancel: release,
  };
  const element = h(
    "div.pocket",
    title,
    h("div.dial", h("svg", { viewBox: "0 0 100 100" }, ring(), arc), figure),
    h("svg.trace", { viewBox: `0 0 ${TRACE_SAMPLES} 60`, "aria-hidden": "true" }, trace),
    advice,
    h("button", { ...hold, onkeydown: ({ key }) => key === "Enter" && stop() }, "Hold to stop"),
  );
  return {
    element,
    show(heading, left, whole, text) {
      fill(title, heading);
      fill(figure, Math.ceil(left));
      fill(advice, capital(text));
      arc.setAttribute("stroke-dasharray", `${1 - left / whole} 1`);
    },
    draw: (sizes) =>
      trace.setAttribute(
        "points",
        sizes.map((size, x) => `${x},${Math.max(58 - 2 * size, 1)}`).join(" "),
      ),
  };
}

function signal(hertz, ...lengths) {
  lengths.forEach((seconds, index) => beep(hertz, seconds, 0.35 * index));
  navigator.vibrate?.(lengths.flatMap((seconds) => [1000 * seconds, 150]));
}

/** Gives the daemon's last word on the walk, or null if it was stopped. */
export async function record(walk) {
  const over = new AbortController();
  const view = pocketScreen(() => over.abort());
  const [unsent, sizes] = [[], []];
  let [begins, counted, heardAt, wakeLock] = [null, null, performance.now(), null];

  function onMotion({ accelerationIncludingGravity: a, timeStamp }) {
    if (a?.x == null) return;
    const t = timeStamp / 1000;
    heardAt = performance.now();
    begins ??= t + POCKETING_S;
    const left = Math.max(Math.ceil(begins - t), 0);
    if (left !== counted) {
      counted = left;
      view.show(
        left ? "Into your pocket" : "Walk as you always do",
        left,
        POCKETING_S,
        "Start walking at the long beep.",
      );
      signal(left ? 660 : 990, left ? 0.08 : 0.6);
    }
    if (!left) unsent.push([t, [a.x, a.y, a.z]]);
    if (sizes.push(Math.hypot(a.x, a.y, a.z)) > TRACE_SAMPLES) sizes.shift();
  }

  function animate() {
    view.draw(sizes);
    if (!over.signal.aborted) requestAnimationFrame(animate);
  }

  // It may be refused, and is lost whenever the page is hidden.
  const stayAwake = async () =>
    (wakeLock = await navigator.wakeLock?.request("screen").catch(() => null));

  async function send() {
    let [whole, retries] = [0, 0];
    while (!over.signal.aborted) {
      if (unsent.length < MOST_SAMPLES || retries)
        await new Promise((wake) => setTimeout(wake, SEND_EVERY_MS));
      const batch = unsent.slice(0, MOST_SAMPLES);
      if (!batch.length) {
        if (performance.now() - heardAt > SILENT_MS)
          throw new Error("no motion came from this device; use a phone, and keep its screen on");
        continue;
      }
      const step = await api("POST", "/me/motion", {
        walk,
        t: batch.map(([t]) => t),
        acc: batch.map(([, a]) => a),
      }).catch((error) => {
        if (error.status !== 0 || ++retries > MOST_RETRIES) throw error;
      });
      if (!step) continue;
      if (!step.left_s) return step;
      unsent.splice(0, batch.length);
      [whole, retries] = [Math.max(whole, step.left_s), 0];
      view.show(
        "Walk as you always do",
        step.left_s,
        whole,
        step.advice || "Three beeps mean that you are done.",
      );
    }
    return null;
  }

  addEventListener("devicemotion", onMotion, { signal: over.signal });
  document.addEventListener("visibilitychange", stayAwake, { signal: over.signal });
  view.show("Into your pocket", POCKETING_S, POCKETING_S, "Waiting for the motion sensor…");
  document.body.append(view.element);
  stayAwake();
  animate();
  try {
    const last = await send();
    if (last) signal(990, 0.2, 0.2, 0.2);
    return last;
  } catch (error) {
    signal(220, 1);
    throw error;
  } finally {
    over.abort();
    wakeLock?.release();
    view.element.remove();
  }
}
