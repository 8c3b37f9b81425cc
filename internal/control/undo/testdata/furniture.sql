-- Furniture has ids from 900, and what a test creates from 1000. The site is two hours east.
UPDATE wp_options SET option_value = CASE option_name
	WHEN 'timezone_string' THEN 'Africa/Johannesburg' WHEN 'sticky_posts' THEN 'a:1:{i:0;i:900;}'
	WHEN 'show_on_front' THEN 'page' WHEN 'page_on_front' THEN '910' ELSE 'Tom &amp; Jerry&#039;s' END
	WHERE option_name IN ('timezone_string', 'sticky_posts', 'show_on_front', 'page_on_front', 'blogname');
INSERT INTO wp_posts (ID, post_type, post_status, post_author, post_name, post_title, post_content, post_excerpt, post_password,
	post_date, post_date_gmt, post_modified, post_modified_gmt, post_mime_type, comment_count, to_ping, pinged, post_content_filtered) VALUES
	(900, 'post', 'publish', 2, 'sticky', 'Café & "bar"', '<p>a\\b 😀</p><script>x()</script>', 'Short', '', '2020-01-02 12:00:00', '2020-01-02 10:00:00', '2020-02-02 12:00:00', '2020-02-02 10:00:00', '', 2, '', '', ''),
	(901, 'post', 'draft', 1, '', '', 'Floating, untitled', '', '', '2020-01-02 12:00:00', 0, '2020-01-02 12:00:00', '2020-01-02 10:00:00', '', 0, '', '', ''),
	(902, 'post', 'draft', 1, 'dated', 'Dated', 'Saved since', '', '', '2020-01-02 12:00:00', '2020-01-02 10:00:00', '2020-02-02 12:00:00', '2020-02-02 10:00:00', '', 0, '', '', ''),
	(903, 'post', 'draft', 1, '', 'Imported', 'Dated, never saved since', '', '', '2020-01-02 12:00:00', '2020-01-02 10:00:00', '2020-01-02 12:00:00', '2020-01-02 10:00:00', '', 0, '', '', ''),
	(904, 'post', 'future', 1, 'scheduled', 'Scheduled', 'Later', '', '', '2090-01-02 12:00:00', '2090-01-02 10:00:00', '2020-02-02 12:00:00', '2020-02-02 10:00:00', '', 0, '', '', ''),
	(905, 'post', 'publish', 3, 'protected', 'Protected', 'The confidential figures', '', 'sesame', '2020-01-02 12:00:00', '2020-01-02 10:00:00', '2020-02-02 12:00:00', '2020-02-02 10:00:00', '', 1, '', '', ''),
	(906, 'post', 'trash', 1, 'binned__trashed', 'Binned', 'Gone', '', '', '2020-01-02 12:00:00', '2020-01-02 10:00:00', '2020-02-02 12:00:00', '2020-02-02 10:00:00', '', 0, '', '', ''),
	(910, 'page', 'publish', 1, 'front', 'Front', 'Welcome', '', '', '2020-01-02 12:00:00', '2020-01-02 10:00:00', '2020-02-02 12:00:00', '2020-02-02 10:00:00', '', 0, '', '', ''),
	(911, 'book', 'private', 1, 'novel', 'Novel', 'Once', '', '', '2020-01-02 12:00:00', '2020-01-02 10:00:00', '2020-02-02 12:00:00', '2020-02-02 10:00:00', '', 0, '', '', ''),
	(920, 'attachment', 'inherit', 1, 'cat', 'Cat', 'A cat', 'Purring', '', '2020-01-02 12:00:00', '2020-01-02 10:00:00', '2020-02-02 12:00:00', '2020-02-02 10:00:00', 'image/png', 0, '', '', ''),
	(999, 'attachment', 'inherit', 1, 'dog', 'Dog', '', '', '', '2020-01-02 12:00:00', '2020-01-02 10:00:00', '2020-02-02 12:00:00', '2020-02-02 10:00:00', 'image/png', 0, '', '', '');
INSERT INTO wp_postmeta (post_id, meta_key, meta_value) VALUES (900, '_thumbnail_id', 920), (900, 'mood', 'calm'), (900, 'stars', 4), (900, 'stars', 5),
	(906, '_wp_desired_post_slug', 'binned'), (906, '_wp_trash_meta_status', 'publish'),
	(920, '_wp_attached_file', 'cat.png'), (920, '_wp_attachment_image_alt', 'Asleep'), (999, '_wp_attached_file', 'dog.png');
INSERT INTO wp_terms (term_id, name, slug) VALUES (900, 'Q&amp;A', 'qa'), (901, 'Apples', 'apples'), (902, 'Pears', 'pears');
INSERT INTO wp_term_taxonomy (term_taxonomy_id, term_id, taxonomy, description, parent) VALUES
	(900, 900, 'category', 'Asked <em>often</em>', 1), (901, 901, 'post_tag', '', 0), (902, 902, 'post_tag', '', 0);
INSERT INTO wp_termmeta (term_id, meta_key, meta_value) VALUES (900, 'colour', 'red');
INSERT INTO wp_term_relationships (object_id, term_taxonomy_id) VALUES (900, 900), (900, 901), (900, 902), (901, 1), (902, 1), (903, 1), (904, 1), (905, 1), (906, 1);
INSERT INTO wp_comments (comment_ID, comment_post_ID, comment_approved, comment_type, user_id, comment_content, comment_author, comment_author_email, comment_author_IP, comment_agent, comment_date, comment_date_gmt) VALUES
	(900, 900, '1', 'comment', 0, 'Approved', 'Visitor', 'visitor@example.org', '192.0.2.1', 'Browser', '2020-03-02 12:00:00', '2020-03-02 10:00:00'),
	(901, 900, '0', 'comment', 3, 'Held', 'Pen name', 'pen@example.org', '192.0.2.2', 'Browser', '2020-03-02 12:00:00', '2020-03-02 10:00:00'),
	(902, 900, 'spam', 'comment', 0, 'Spam', 'Visitor', 'visitor@example.org', '192.0.2.3', 'Browser', '2020-03-02 12:00:00', '2020-03-02 10:00:00'),
	(903, 900, 'trash', 'comment', 0, 'Trashed', 'Visitor', 'visitor@example.org', '192.0.2.4', 'Browser', '2020-03-02 12:00:00', '2020-03-02 10:00:00'),
	(904, 900, '1', 'pingback', 0, 'Linked', 'A blog', '', '192.0.2.5', 'WordPress', '2020-03-02 12:00:00', '2020-03-02 10:00:00'),
	(999, 905, '1', 'comment', 0, 'On the protected post', 'Visitor', 'visitor@example.org', '192.0.2.6', 'Browser', '2020-03-02 12:00:00', '2020-03-02 10:00:00');
