role: subscriber
policies:
  - name: only-reads
    when: call.write
    then: deny
    because: This agent only reads.
rate_limit: {limit: 600, per: 1m}
