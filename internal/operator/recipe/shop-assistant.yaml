role: shop_manager
grant_with_approval: [publish_products]
policies:
  - name: only-products
    when: "!call.route.matches('^/$|^/wc/v3/(products|variations|reports)') || call.route.startsWith('/wc/v3/products/reviews')"
    reads: true
    then: deny
    because: This agent sees only products and sales reports.
  - name: only-changes
    when: "!call.route.matches('^/wc/v3/products/([0-9]+/variations/)?([0-9]+|batch)$') || call.method == 'DELETE' || 'create' in call.params || 'delete' in call.params"
    then: deny
    because: This agent only changes the products that the shop has.
tools:
  allow: [wc.product.clear_expired_sales]
budgets:
  - {limit: 100, per: 1h}
