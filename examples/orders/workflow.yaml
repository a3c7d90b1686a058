format_version: 1
name: orders
request: Convert the orders to euros, store the sound ones and set the others aside.
given:
  orders_csv: examples/orders/orders.csv
  database: results/orders.db
goals: [summary]
defaults: {timeout: 60, retries: 2, backoff: 0.1}
steps:
  - tool: read_orders
    gives: orders
    inputs: {path: orders_csv}
  - tool: fetch_rates
    gives: rates
    fallbacks: [fetch_rates_from_mirror]
    expect: {value: rates.EUR, equals: 1}
  - tool: join_rates
    gives: joined
    inputs: {orders: orders, rates: rates}
  - tool: validate_orders
    gives: checked
    inputs: {orders: joined}
  - tool: store_orders
    gives: stored
    inputs: {orders: checked.accepted, database: database}
  - tool: store_rejects
    gives: set_aside
    inputs: {rejects: checked.rejected, database: database}
    when: checked.rejected
  - tool: summarise
    gives: summary
    inputs: {database: database}
    after: [stored, set_aside]
