// Drives the TypeScript MCP SDK through the gateway, and prints what it saw as JSON.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import Ajv from 'ajv/dist/2020.js';

const { GATEWAY_URL: url, GATEWAY_TOKEN: token } = process.env;

const client = new Client({ name: 'test', version: '1' });
const errors = [];
client.onerror = (error) => errors.push(String(error));
await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers: { Authorization: `Bearer ${token}` } } }));
await client.ping();

// From here on the SDK holds each result against its tool's outputSchema.
const { tools } = await client.listTools();
const strict = new Ajv({ strictTypes: false, strictRequired: false, validateFormats: false });
for (const tool of tools) {
	for (const schema of [tool.inputSchema, tool.outputSchema ?? {}]) {
		try {
			strict.compile(schema);
		} catch (error) {
			errors.push(`${tool.name}: ${error}`);
		}
	}
}

const call = (name, args) => client.callTool({ name, arguments: args });
const failure = (result) => (result.isError ? result.content[0].text : 'no error');
const { id } = (await call('post-create', { title: 'Café ☕' })).structuredContent;
const saw = {
	id,
	tools: tools.map((tool) => tool.name),
	refusal: failure(await call('post-update', { id, status: 'publish' })),
	hold: failure(await call('post-delete', { id })),
	loose: JSON.stringify((await call('x-loose', {})).structuredContent),
	heldAbility: failure(await call('x-wipe', {})),
	login: (await call('core-get-user-info', {})).structuredContent.user_login,
	errors,
};
await client.close();
console.log(JSON.stringify(saw));
