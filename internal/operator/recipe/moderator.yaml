role: editor
policies:
  - name: only-comments
    when: after.type != 'comment'
    then: deny
    because: This agent changes nothing but comments.
  - name: only-public-posts
    when: "!call.route.matches('^/$|^/wp/v2/(comments|users/me)') && before.status != 'publish'"
    reads: true
    then: deny
    because: This agent reads only comments, and one published post at a time.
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
unattended: [comment.set_status]
budgets:
  - {limit: 200, per: 1h, suspend: true}
