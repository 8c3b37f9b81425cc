// Connects the TypeScript MCP SDK by OAuth, given only the gateway's address. It prints
// the address for the person's browser on standard error, and then what it saw as JSON.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

let resolve;
const code = new Promise((r) => (resolve = r));
const callback = createServer((request, response) => {
	response.setHeader('Connection', 'close').end('Connected.');
	resolve(new URL(request.url, 'http://127.0.0.1').searchParams.get('code'));
}).listen(0, '127.0.0.1');
await once(callback, 'listening');

const redirectUrl = `http://127.0.0.1:${callback.address().port}/callback`;
const kept = {};
const authProvider = {
	redirectUrl,
	// It names no token_endpoint_auth_method, and so is given a secret.
	clientMetadata: { client_name: 'TypeScript SDK', redirect_uris: [redirectUrl], grant_types: ['authorization_code', 'refresh_token'] },
	clientInformation: () => kept.client,
	saveClientInformation: (client) => void (kept.client = client),
	tokens: () => kept.tokens,
	saveTokens: (tokens) => void (kept.tokens = tokens),
	codeVerifier: () => kept.verifier,
	saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
	redirectToAuthorization: (address) => console.error(address.href),
};
const transport = () => new StreamableHTTPClientTransport(new URL(`${process.env.GATEWAY_URL}/mcp`), { authProvider });

const first = transport();
await new Client({ name: 'test', version: '1' }).connect(first).catch((error) => {
	if (!(error instanceof UnauthorizedError)) throw error;
});
await first.finishAuth(await code);

const client = new Client({ name: 'test', version: '1' });
await client.connect(transport());
const list = async () => ({ tools: (await client.listTools()).tools.map((tool) => tool.name), refreshToken: kept.tokens.refresh_token });
const before = await list();
kept.tokens.access_token = 'spoilt'; // the SDK refreshes on a 401
const after = await list();
await client.close();
callback.close();
callback.closeAllConnections();
console.log(JSON.stringify([before, after]));
