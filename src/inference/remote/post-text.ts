import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";

/** Not `fetch`, which gives up after 300 s without an answer. A model on a CPU can take longer. */
export function postText(url: string, body: string, options: http.RequestOptions) {
  return new Promise<{ status: number; text: string }>((resolve, reject) => {
    const { request } = new URL(url).protocol === "https:" ? https : http;
    const answered = (response: http.IncomingMessage) =>
      text(response).then((text) => resolve({ status: response.statusCode ?? 0, text }), reject);
    request(url, { ...options, method: "POST" }, answered)
      .on("error", reject)
      .end(body);
  });
}
