role: editor
grant_with_approval: [publish_posts, publish_pages, edit_published_posts, edit_published_pages]
policies:
  - name: only-content
    when: "!(after.type in ['post', 'page', 'wp_block', 'attachment', 'category', 'post_tag'])"
    then: deny
    because: This agent only edits posts, pages, patterns, media, categories and tags.
  - name: no-deleting
    when: call.method == 'DELETE'
    then: deny
    because: This agent deletes nothing.
  - name: private-posts
    when: after.type in ['post', 'page', 'wp_block'] && before != null && before.status == 'private'
    then: hold
    because: A private post is published too, for those who may read it.
  - name: renaming-terms
    when: after.type in ['category', 'post_tag'] && before != null
    then: hold
    because: A change to a category or a tag shows on every post that has it.
tools:
  allow: [post.create, post.update, post.update_many, content.replace, media.upload]
budgets:
  - {limit: 200, per: 24h}
