role: shop_manager
grant_with_approval: [publish_products]
policies:
  - name: only-products
    when: >
      !call.route.matches('^/$|^/wc/v3/(products|variations|reports)') && call.ability != 'woocommerce/products-query'
      || call.route.startsWith('/wc/v3/products/reviews')
    reads: true
    then: deny
    because: This agent sees only products and sales reports.
  - name: only-changes
    when: >
      !(after.type in ['product', 'product_variation']) || before == null
      || 'status' in changed && after.status in ['trash', 'deleted']
    then: deny
    because: This agent only changes the products that the shop has.
  - name: other-fields
    when: >
      call.tool != 'wc.product.clear_expired_sales'
      && changed.exists(field, !field.matches('stock|inventory|backorder|price|on_sale|description|date_modified|related_ids'))
    then: hold
    because: A person checks any change beyond stock, prices and descriptions.
tools:
  allow: [wc.product.clear_expired_sales]
budgets:
  - {limit: 100, per: 1h}
