// Drives @wordpress/api-fetch through the gateway, and prints what it saw as JSON.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import apiFetch from '@wordpress/api-fetch';

const { GATEWAY_URL: url, GATEWAY_TOKEN: token, UPLOAD: upload } = process.env;

// The package has no discovery of its own.
const home = await fetch(url, { method: 'HEAD' });
const [, root] = home.headers.get('Link').match(/<([^>]+)>; rel="https:\/\/api\.w\.org\/"/);

apiFetch.use(apiFetch.createRootURLMiddleware(root));
apiFetch.use((options, next) => next({ ...options, headers: { ...options.headers, Authorization: `Bearer ${token}` } }));

/** @type {{id: number}[]} */
const drafts = await apiFetch({ path: '/wp/v2/posts?status=draft&per_page=-1&_fields=id' });

const kept = await apiFetch({ path: '/wp/v2/posts', method: 'POST', data: { title: 'First' } });
await apiFetch({ path: `/wp/v2/posts/${kept.id}`, method: 'PUT', data: { title: 'Café ☕' } });

const body = new FormData();
body.append('file', new Blob([readFileSync(upload)]), basename(upload));
body.append('title', 'Uploaded');
const media = await apiFetch({ path: '/wp/v2/media', method: 'POST', body });

const deleted = await apiFetch({ path: '/wp/v2/posts', method: 'POST', data: { title: 'Doomed' } });
await apiFetch({ path: `/wp/v2/posts/${deleted.id}?force=true`, method: 'DELETE' });
const refusal = await apiFetch({ path: `/wp/v2/posts/${kept.id}`, method: 'PATCH', data: { status: 'publish' } })
	.then(() => 'no error', (error) => error.code);

console.log(JSON.stringify({ root, listed: drafts.map((post) => post.id), kept: kept.id, media: media.id, deleted: deleted.id, refusal }));
