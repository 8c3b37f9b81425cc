// Drives wpapi through the gateway, and prints what it saw as JSON.
import WPAPI from 'wpapi';

const { GATEWAY_URL: url, GATEWAY_TOKEN: token, UPLOAD: upload } = process.env;

const discovered = await WPAPI.discover(url);
const wp = discovered.auth({ username: 'agent', password: token });
const bearer = new WPAPI({ endpoint: `${url}/wp-json` }).setHeaders('Authorization', `Bearer ${token}`);

/** @type {number[]} */
const listed = [];
for (let request = wp.posts().status('draft').perPage(100).param('_fields', 'id'); request; ) {
	const page = await request.get();
	listed.push(...page.map((/** @type {{id: number}} */ post) => post.id));
	request = page._paging.next;
}

const kept = await wp.posts().create({ title: 'First' });
await bearer.posts().id(kept.id).update({ title: 'Café ☕' });
const media = await wp.media().file(upload).create({ title: 'Uploaded' });
const deleted = await wp.posts().create({ title: 'Doomed' });
await wp.posts().id(deleted.id).delete({ force: true });
const refusal = await wp.posts().id(kept.id).update({ status: 'publish' }).then(() => 'no error', (error) => error.code);

console.log(JSON.stringify({ root: wp.root().toString(), listed, kept: kept.id, media: media.id, deleted: deleted.id, refusal }));
