// Calls the server. The token is kept in local storage, which unlike a cookie is not shared with other ports.

const TOKEN = "continuity-token";

export class SignedOut extends Error {}

// A fragment is never sent to a server. Taking it out of the address keeps it from links that get shared.
export function takeTokenFromLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState(null, "", location.pathname + location.search);
  return token;
}

// Whether the server takes it. One that it does not leaves the token before it in place.
export async function signIn(token) {
  try {
    await send("/view/position", {}, token.trim());
  } catch (error) {
    if (error instanceof SignedOut) return false;
    throw error;
  }
  localStorage.setItem(TOKEN, token.trim());
  return true;
}

export function get(path, fields = {}) {
  return send(`${path}?${new URLSearchParams(given(fields))}`, {});
}

export function post(path, fields) {
  const body = JSON.stringify(Object.fromEntries(given(fields)));
  return send(path, { method: "POST", body, headers: { "Content-Type": "application/json" } });
}

export function given(fields) {
  return Object.entries(fields).filter(([, value]) => value !== null && value !== undefined && value !== "");
}

async function send(url, request, token = localStorage.getItem(TOKEN) ?? "") {
  if (!/^[!-~]+$/.test(token)) throw new SignedOut();
  const headers = { ...request.headers, Authorization: `Bearer ${token}` };
  const response = await fetch(url, { ...request, headers }).catch(() => {
    throw new Error("The server does not answer. Start `continuity serve` again, then reload.");
  });
  if (response.status === 401) throw new SignedOut();
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}
