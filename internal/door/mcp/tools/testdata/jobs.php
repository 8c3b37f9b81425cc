<?php
// What the tests of a content team's jobs start from. Each function replaces what an earlier call has stored.

function clear(): void {
	global $wpdb;
	$wpdb->query('DELETE FROM wp_posts WHERE ID > 1000');
	$wpdb->query('DELETE FROM wp_postmeta WHERE post_id > 1000');
}

// store writes a row as it is, past every filter.
function store(int $id, string $user, string $status, string $content, array $fields = [], array $meta = []): void {
	global $wpdb;
	$date = $status === 'future' ? '2099-01-01 00:00:00' : '2020-01-01 00:00:00';
	$wpdb->insert('wp_posts', $fields + [
		'ID' => $id, 'post_author' => get_user_by('login', $user)->ID, 'post_status' => $status, 'post_content' => $content,
		'post_title' => "Part $id", 'post_name' => "part-$id", 'post_date' => $date, 'post_date_gmt' => $date, 'post_modified' => $date, 'post_modified_gmt' => $date,
	]);
	foreach ($meta as $key => $value) {
		$wpdb->insert('wp_postmeta', ['post_id' => $id, 'meta_key' => $key, 'meta_value' => $value]);
	}
}

// linking_posts stores posts, pages and a pattern, as the block editor saves them. Thirty have 40 links, and eight more in the attributes of embeds.
function linking_posts(string $url, int $count): void {
	clear();
	$href = str_replace('&', '&amp;', $url);
	$paragraph = fn($html) => "<!-- wp:paragraph -->\n<p>$html</p>\n<!-- /wp:paragraph -->\n\n";
	$link = $paragraph("It’s <a href=\"$href\">here</a>, isn't it?");
	$embed = fn($attributes) => "<!-- wp:embed $attributes -->\n<figure class=\"wp-block-embed\"><div class=\"wp-block-embed__wrapper\">\n$href\n</div></figure>\n<!-- /wp:embed -->";
	$kinds = [
		$link . $paragraph('<mark style="background-color:rgba(0, 0, 0, 0);color:#cf2e2e" class="has-inline-color">Red</mark>') . $link,
		$embed(serialize_block_attributes(['url' => $url, 'type' => 'rich'])),
		"<!-- wp:html -->\n<iframe src=\"https://maps.example/?a=1&b=2\" width=600></iframe><a href='$url'>Map</a>\n<!-- /wp:html -->\n\n$link",
		'<!-- wp:social-link ' . serialize_block_attributes(['url' => $url, 'service' => 'chain']) . ' /-->',
		'<p>Classic: <a href="' . str_replace('&', '&#038;', $url) . '">here</a></p>',
		$embed(serialize_block_attributes(['url' => $url])),
		$link,
	];
	for ($i = 0; $i < $count - 2; $i++) {
		$type = $i < $count * 2 / 3 ? 'post' : 'page';
		$status = ['publish', 'draft', 'publish', 'pending', 'future', 'private'][$i % ($type === 'post' ? 6 : 4)];
		store(1001 + $i, $i % 2 ? 'author' : 'editor', $status, $kinds[$i % 7], ['post_type' => $type, 'post_password' => $i === 2 ? 'secret' : '']);
	}
	// The next one lies on the list's second page.
	for ($id = 1091; $id < 1190; $id++) {
		store($id, 'editor', 'draft', '', ['post_excerpt' => 'None']);
	}
	$footnotes = json_encode([['content' => "<a href=\"$href\">Source</a>", 'id' => 'n1']], JSON_UNESCAPED_SLASHES);
	store(1190, 'editor', 'publish', $paragraph('No link.'), ['post_excerpt' => "See $href"], ['footnotes' => $footnotes]);
	store(1200, 'author', 'publish', $link . $link, ['post_type' => 'wp_block']);
}

// library stores 240 images, of which every twentieth has no alt text, and a document.
function library(int $post): void {
	clear();
	for ($id = 1001; $id <= 1241; $id++) {
		$fields = ['post_type' => 'attachment', 'post_mime_type' => $id > 1240 ? 'application/pdf' : 'image/png', 'post_title' => "Image $id", 'post_excerpt' => "Caption $id", 'post_parent' => $post];
		$alt = $id % 20 && $id <= 1240 ? ['_wp_attachment_image_alt' => 'Described'] : ($id % 40 ? [] : ['_wp_attachment_image_alt' => ' ']);
		store($id, $id % 40 ? 'author' : 'administrator', 'inherit', '', $fields, $alt + ['_wp_attached_file' => "image-$id.png"]);
	}
}

// queue stores comments that wait, of which every third links to a shop.
function queue(int $post, int $count): void {
	global $wpdb;
	$wpdb->query('DELETE FROM wp_comments');
	$wpdb->query('DELETE FROM wp_commentmeta');
	for ($id = 101; $id <= 100 + $count; $id++) {
		$wpdb->insert('wp_comments', [
			'comment_ID' => $id, 'comment_post_ID' => $post, 'comment_author' => "Visitor $id", 'comment_author_email' => "v$id@example.org", 'comment_approved' => '0',
			'comment_date' => '2020-01-01 00:00:00', 'comment_date_gmt' => '2020-01-01 00:00:00',
			'comment_content' => $id % 3 ? "A good post, $id." : 'A <a href="https://pills.example/" rel="nofollow ugc">good</a> post.',
		]);
	}
}

// drafts stores five drafts whose dates float. The third already shows the given one, as an importer leaves it.
function drafts(string $third): void {
	clear();
	for ($id = 1001; $id <= 1005; $id++) {
		$content = '<!-- wp:paragraph --><p><mark style="background-color:rgba(0, 0, 0, 0);color:#cf2e2e" class="has-inline-color">Red</mark></p><!-- /wp:paragraph -->';
		store($id, 'author', 'draft', $content, ['post_date_gmt' => '0000-00-00 00:00:00'] + ($id === 1003 ? ['post_date' => $third] : []));
	}
}
