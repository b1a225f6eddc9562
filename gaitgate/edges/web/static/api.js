// Calls the daemon. docs/api.md lists the routes.

export class Refused extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** A tag for paths: path`/residents/${name}` keeps a name within its own segment. */
export const path = (texts, ...names) => String.raw(texts, ...names.map(encodeURIComponent));

export async function request(method, route, body) {
  const sent = { method, body };
  if (body && !(body instanceof Blob)) {
    Object.assign(sent, {
      body: JSON.stringify(body),
      headers: { "Content-Type": "application/json" },
    });
  }
  const response = await fetch(`/api${route}`, sent).catch(() => {
    throw new Refused("gaitgate cannot be reached; check the network", 0);
  });
  if (response.ok) return response;
  const said = await response
    .json()
    .catch(() => ({ error: `the server answered ${response.status}` }));
  if (response.status === 401) dispatchEvent(new Event("signedout"));
  throw new Refused(said.error, response.status);
}

export const api = async (...what) => (await request(...what)).json();

export function save(name, data) {
  const blob = data instanceof Blob ? data : new Blob([JSON.stringify(data, null, 2)]);
  const link = Object.assign(document.createElement("a"), {
    download: name,
    href: URL.createObjectURL(blob),
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
