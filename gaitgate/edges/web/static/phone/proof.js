// Proving who holds the phone, with a PIN or a passkey.

import { api } from "../api.js";
import { h } from "../dom.js";
import { ask, field, icon } from "../widgets.js";

// A passkey belongs to a host name, never to a bare address.
export const canUsePasskeys =
  Boolean(window.PublicKeyCredential?.parseCreationOptionsFromJSON) &&
  !/^[\d.]+$|:/.test(location.hostname);

// No autocomplete: a PIN that the browser remembers is a PIN that the thief has.
export const pinField = (label, name, more) =>
  field(label, {
    name,
    type: "password",
    inputmode: "numeric",
    autocomplete: "one-time-code",
    maxlength: 12,
    ...more,
  });

export const newPinFields = () => [
  pinField("New PIN", "new_pin", {
    required: true,
    pattern: "[0-9]{6,12}",
    title: "6 to 12 digits",
  }),
  pinField("The same again", "again", { required: true }),
];

export function newPin({ new_pin, again }) {
  if (new_pin !== again) throw new Error("the two PINs differ");
  return new_pin;
}

async function ceremony(kind, parse) {
  const options = await api("POST", "/me/challenge");
  const credential = await navigator.credentials[kind]({
    publicKey: PublicKeyCredential[parse](options[kind]),
  }).catch(() => {
    throw new Error(
      kind === "get" ? "no passkey was used; try again, or give your PIN" : "no passkey was made",
    );
  });
  return credential.toJSON();
}

export async function addPasskey(proof) {
  return api("POST", "/me/passkey", {
    ...proof,
    credential: await ceremony("create", "parseCreationOptionsFromJSON"),
  });
}

/** Asks for the PIN or a passkey, and calls `act(proof, fields)` until that succeeds. */
export function prove(me, { body, act, pinOnly, ...dialog }) {
  const passkey = me.passkeys > 0 && canUsePasskeys && !pinOnly;
  const pin = pinField("Your PIN", "pin");
  const usePasskey = h("button", { name: "way", value: "passkey" }, icon("key"), "Use my passkey");
  return ask({
    ...dialog,
    body: [typeof body === "string" ? h("p", body) : body, pin, passkey && usePasskey],
    async act(values) {
      // Enter presses the first button, which is the passkey's: a typed PIN is meant then.
      const byPasskey = values.way === "passkey" && !values.pin;
      pin.querySelector("input").value = "";
      const proof = byPasskey
        ? { passkey: await ceremony("get", "parseRequestOptionsFromJSON") }
        : { pin: values.pin };
      return act(proof, values);
    },
  });
}
