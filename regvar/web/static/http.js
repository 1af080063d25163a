// Calls to the server. Each failure becomes a Refusal, whose message can be shown as it is.

const BUSY = "The server is busy. Try again in a moment.";
const UNREACHABLE = "The server cannot be reached. Try again in a moment.";

class Refusal extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status; // 0: no reply came
  }
}

// `body` is a File, or anything else to send as JSON. With one, the method is POST unless told.
async function request(url, { body, method = body === undefined ? "GET" : "POST", headers = {}, signal } = {}) {
  const json = body !== undefined && !(body instanceof Blob);
  const options = { method, signal, body: json ? JSON.stringify(body) : body, headers: { ...headers } };
  if (json) options.headers["Content-Type"] = "application/json";
  const response = await fetch(url, options).catch(() => Promise.reject(new Refusal(UNREACHABLE)));
  if (response.ok) return response;
  throw new Refusal((await response.json().catch(() => ({}))).error ?? BUSY, response.status);
}

const call = async (url, options) => (await request(url, options)).json();

async function download(url, name, options) {
  const href = URL.createObjectURL(await (await request(url, options)).blob());
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
