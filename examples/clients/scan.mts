// Prints standard input if Cordon allows it, and otherwise what the agent should be told.
import { buffer } from "node:stream/consumers";

const text = (await buffer(process.stdin)).toString();
const url = `${process.env.CORDON_URL ?? "http://127.0.0.1:8787"}/v1/scan`;
const headers = { "Content-Type": "application/json", Authorization: `Bearer ${process.env.CORDON_TOKEN ?? ""}` };
const response = await fetch(url, { method: "POST", headers, body: JSON.stringify({ text }) });
if (!response.ok) throw new Error(`Cordon answered ${response.status}`); // so nothing passes
const result = (await response.json()) as { allowed: boolean; sanitized?: string; notice: string };
process.stdout.write(result.allowed ? (result.sanitized ?? text) : result.notice);
