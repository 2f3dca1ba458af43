// The session's key travels in a header and never in a cookie, so no other site can make use of it.

export const isSignedIn = () => sessionStorage.getItem("key") !== null;

async function send(path, credential, options) {
  const response = await fetch(`console/api/${path}`, { ...options, headers: { Authorization: `Bearer ${credential}` } }).catch(() => {
    throw new Error("The daemon does not answer. Start it with: remit daemon start");
  });
  const body = await response.json();
  if (response.ok) return body;
  throw Object.assign(new Error(body.error), { status: response.status });
}

async function request(path, options) {
  try {
    return await send(path, sessionStorage.getItem("key"), options);
  } catch (error) {
    if (error.status === 401) {
      sessionStorage.removeItem("key");
      location.reload();
    }
    throw error;
  }
}

export const get = (path, query, signal) => request(`${path}?${new URLSearchParams(query)}`, { signal });

export const post = (path, body, signal) => request(path, { method: "POST", body: JSON.stringify(body), signal });

/** Trades the daemon's token, or a ticket from `remit console`, for a key. */
export async function signIn(credential) {
  const { key } = await send("session", encodeURI(credential), { method: "POST" });
  sessionStorage.setItem("key", key);
}
