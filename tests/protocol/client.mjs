// The makers' TypeScript client at work on our server. It prints what it has seen, as JSON.
const [library, url, token, mode] = process.argv.slice(2);
const { Client, StreamableHTTPClientTransport } = await import(library);

const options = { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } };
const client = new Client({ name: "check", version: "1" }, options);
client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { city: "Oslo" } }));
const requestInit = { headers: { Authorization: `Bearer ${token}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));

const { tools } = await client.listTools();
let report;
const onprogress = ({ message }) => (report = message);
const { structuredContent } = await client.callTool({ name: "trip", arguments: {} }, { onprogress });
const [revision, name] = [client.getNegotiatedProtocolVersion(), client.getServerVersion().name];
console.log(JSON.stringify({ revision, name, hints: tools[0].annotations, report, structuredContent }));
await client.close();
