role: editor
policies:
  - name: only-comments
    when: after.type != 'comment'
    then: deny
    because: This agent changes nothing but comments.
  - name: only-public-posts
    when: >
      !call.route.matches('^/$|^/wp/v2/(comments|users/me)')
      && (!call.route.matches('^/wp/v2/[^/]+/[0-9]+$') || before.status != 'publish' || before.password != '')
    reads: true
    then: deny
    because: This agent reads only comments, and one public post at a time.
  - name: no-notes
    when: >
      call.route.startsWith('/wp/v2/comments/') && before.subtype == 'note'
      || call.route == '/wp/v2/comments' && 'type' in call.params && !(call.params.type in ['comment', 'pingback', 'trackback', 'review'])
    reads: true
    then: deny
    because: The notes that editors leave on a post are not for this agent.
  - name: only-status
    when: before != null && changed.exists(field, field != 'status')
    then: deny
    because: This agent changes only the status of a comment, never its words.
  - name: own-name
    when: before == null && call.params.exists(name, name.startsWith('author'))
    then: deny
    because: This agent answers only in its own name.
  - name: answers
    when: before == null
    then: hold
    because: An answer is public.
tools:
  allow: [comment.set_status, comment.reply]
unattended: ["POST,PUT,PATCH,DELETE /wp/v2/comments/{id}"]
budgets:
  - {limit: 200, per: 1h, suspend: true}
