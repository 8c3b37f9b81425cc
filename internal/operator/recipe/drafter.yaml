role: author
policies:
  - name: only-posts
    when: "!(after.type in ['post', 'attachment', 'post_tag']) || call.method == 'DELETE'"
    then: deny
    because: This agent only writes posts, with their images and tags, and deletes nothing.
  - name: only-drafts
    when: after.type == 'post' && (!(after.status in ['draft', 'pending']) || before != null && !(before.status in ['draft', 'pending']))
    then: deny
    because: This agent works only on drafts. Set the status to pending to hand one in.
tools:
  allow: [post.create, post.update, post.update_many, media.upload]
budgets:
  - {limit: 50, per: 24h}
