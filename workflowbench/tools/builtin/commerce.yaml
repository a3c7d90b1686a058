format_version: 1
domain: commerce
artifacts:
  store_account: the store account
  product_catalog: the product catalog
  crm_account: the CRM account
  order_export: an order export
  selected_orders: a list of orders
  price_list: a price list
  priced_order_lines: priced order lines
  customer_profiles: customer profiles
  purchase_histories: purchase histories
  target_customers: a shortlist of customers
  customer_offers: draft offers
  offer_delivery_receipt: a receipt for the offers sent
  sales_totals: sales totals
  featured_products: a shortlist of products
  storefront_receipt: a receipt for the storefront update
  sales_posting_receipt: a receipt for the sales posting
  trading_review: a sales review
tools:
  - name: export_web_orders
    description: Downloads the orders placed in the web shop.
    operation: fetch
    capability: web_order_download
    needs: [store_account]
    gives: order_export
    parameters:
      - name: since
        type: string
        description: First order date to include.
        examples: ["2025-01-01", "2025-04-01", "2025-06-01"]
    reliability: 0.89
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - pull the web shop orders
      - start from what was ordered on our own website
  - name: query_web_orders_replica
    alternative_to: export_web_orders
    description: Reads web shop orders from the store's reporting database.
    reliability: 0.93
    error_codes: [timeout, unavailable, credentials_expired]

  - name: export_marketplace_orders
    description: Downloads the orders placed through third-party marketplaces.
    operation: fetch
    capability: marketplace_order_download
    needs: [store_account]
    gives: order_export
    parameters:
      - name: since
        type: string
        description: First order date to include.
        examples: ["2025-01-01", "2025-04-01", "2025-06-01"]
    reliability: 0.88
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - pull the marketplace orders
      - start from what we sold through third-party marketplaces

  - name: export_pos_orders
    description: Downloads the point-of-sale orders rung up in physical stores.
    operation: fetch
    capability: till_order_download
    needs: [store_account]
    gives: order_export
    parameters:
      - name: since
        type: string
        description: First order date to include.
        examples: ["2025-01-01", "2025-04-01", "2025-06-01"]
    reliability: 0.90
    error_codes: [timeout, rate_limited]
    requests:
      - pull the in-store orders
      - start from what was sold at the tills

  - name: list_discounted_orders
    description: Keeps the orders to which a discount code was applied.
    operation: filter
    capability: discounted_order_selection
    needs: [order_export]
    gives: selected_orders
    parameters: []
    reliability: 0.95
    error_codes: [timeout, unavailable]
    requests:
      - pick out the orders that used a discount code
      - look only at discounted purchases

  - name: list_gift_orders
    description: Keeps the orders that were marked as gifts at checkout.
    operation: filter
    capability: gift_order_selection
    needs: [order_export]
    gives: selected_orders
    parameters: []
    reliability: 0.91
    error_codes: [timeout, unavailable]
    requests:
      - pick out the gift orders
      - look only at purchases bought as presents
  - name: query_gift_orders_sql
    alternative_to: list_gift_orders
    description: Runs a SQL query over an order export for the orders flagged as gifts.
    reliability: 0.88
    error_codes: [timeout, unavailable, crashed]

  - name: list_subscription_orders
    description: Keeps the orders created by a recurring subscription.
    operation: filter
    capability: subscription_order_selection
    needs: [order_export]
    gives: selected_orders
    parameters: []
    reliability: 0.81
    error_codes: [timeout, unavailable]
    requests:
      - pick out the subscription orders
      - look only at recurring purchases
  - name: query_subscription_orders_sql
    alternative_to: list_subscription_orders
    description: Runs a SQL query over an order export for recurring subscription orders.
    reliability: 0.87
    error_codes: [timeout, unavailable, crashed]

  - name: fetch_retail_prices
    description: Fetches the consumer price of every product from the pricing service.
    operation: fetch
    capability: retail_price_lookup
    needs: [product_catalog]
    gives: price_list
    parameters:
      - name: currency
        type: string
        description: Currency in which amounts are stated.
        examples: ["USD", "EUR", "GBP"]
    reliability: 0.83
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - use retail prices
      - go by the prices that consumers pay

  - name: fetch_wholesale_prices
    description: Fetches the trade price of every product from the pricing service.
    operation: fetch
    capability: wholesale_price_lookup
    needs: [product_catalog]
    gives: price_list
    parameters:
      - name: currency
        type: string
        description: Currency in which amounts are stated.
        examples: ["USD", "EUR", "GBP"]
    reliability: 0.95
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - use wholesale prices
      - go by the prices for trade buyers
  - name: read_erp_trade_prices
    alternative_to: fetch_wholesale_prices
    description: Reads the wholesale price book from the ERP system.
    reliability: 0.86
    error_codes: [timeout, unavailable, credentials_expired]

  - name: price_order_lines
    description: Splits orders into line items and attaches the price of each.
    operation: join
    capability: order_line_pricing
    needs: [selected_orders, price_list]
    gives: priced_order_lines
    parameters: []
    reliability: 0.99
    error_codes: [timeout, unavailable, crashed]
    requests:
      - put a price on every order line
      - price the items in the orders
  - name: join_prices_by_sku
    alternative_to: price_order_lines
    description: Joins order line items to a price list on their SKU.
    reliability: 0.96
    error_codes: [timeout, unavailable, crashed]

  - name: fetch_loyalty_members
    description: Fetches the profiles of customers enrolled in the loyalty programme.
    operation: fetch
    capability: loyalty_member_lookup
    needs: [crm_account]
    gives: customer_profiles
    parameters:
      - name: market
        type: string
        description: Country code of the market.
        examples: ["US", "DE", "GB"]
    reliability: 0.98
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - cover the loyalty programme members
      - take the customers who hold a loyalty card
  - name: query_loyalty_database
    alternative_to: fetch_loyalty_members
    description: Reads the profiles of loyalty members from the rewards database.
    reliability: 0.98
    error_codes: [unavailable, credentials_expired]

  - name: fetch_newsletter_subscribers
    description: Fetches the profiles of customers who subscribe to the newsletter.
    operation: fetch
    capability: newsletter_subscriber_lookup
    needs: [crm_account]
    gives: customer_profiles
    parameters:
      - name: market
        type: string
        description: Country code of the market.
        examples: ["US", "DE", "GB"]
    reliability: 0.86
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - cover the newsletter subscribers
      - take the customers on our mailing list

  - name: build_purchase_histories
    description: Groups priced order lines under the customer who bought them.
    operation: join
    capability: purchase_history_assembly
    needs: [priced_order_lines, customer_profiles]
    gives: purchase_histories
    parameters: []
    reliability: 0.89
    error_codes: [timeout, crashed]
    requests:
      - put together each customer's purchase history
      - work out who bought what

  - name: rank_customers_by_spend
    description: Ranks customers by the total that they have spent.
    operation: rank
    capability: top_spender_ranking
    needs: [purchase_histories]
    gives: target_customers
    parameters:
      - name: customer_limit
        type: integer
        description: Number of customers to keep.
        examples: [25, 100, 500]
    reliability: 0.84
    error_codes: [timeout, unavailable, crashed]
    requests:
      - find the biggest spenders
      - shortlist the customers who spent the most

  - name: rank_customers_by_frequency
    description: Ranks customers by the number of orders that they have placed.
    operation: rank
    capability: frequent_buyer_ranking
    needs: [purchase_histories]
    gives: target_customers
    parameters:
      - name: customer_limit
        type: integer
        description: Number of customers to keep.
        examples: [25, 100, 500]
    reliability: 0.87
    error_codes: [timeout, unavailable, crashed]
    requests:
      - find the most frequent buyers
      - shortlist the customers who order most often

  - name: rank_customers_by_churn_risk
    description: Ranks customers by a local model's estimate that they will stop buying.
    operation: rank
    capability: churn_risk_ranking
    needs: [purchase_histories]
    gives: target_customers
    parameters:
      - name: customer_limit
        type: integer
        description: Number of customers to keep.
        examples: [25, 100, 500]
    reliability: 0.99
    error_codes: [timeout, unavailable, crashed]
    requests:
      - find the customers we are about to lose
      - shortlist the customers at risk of churning
  - name: score_churn_with_api
    alternative_to: rank_customers_by_churn_risk
    description: Ranks customers by churn risk with a hosted prediction service.
    reliability: 0.92
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]

  - name: draft_free_shipping_offers
    description: Drafts a free shipping offer for each shortlisted customer.
    operation: compute
    capability: free_shipping_offer_drafting
    needs: [target_customers]
    gives: customer_offers
    parameters:
      - name: valid_days
        type: integer
        description: Days for which an offer stays valid.
        examples: [7, 14, 30]
    reliability: 0.96
    error_codes: [timeout, unavailable]
    requests:
      - prepare free shipping offers
      - offer to waive the delivery charge
  - name: draft_shipping_waivers_api
    alternative_to: draft_free_shipping_offers
    description: Asks the promotions service for draft free shipping offers.
    reliability: 0.85
    error_codes: [rate_limited, unavailable]

  - name: draft_percent_off_offers
    description: Drafts a percentage discount for each shortlisted customer.
    operation: compute
    capability: percent_off_offer_drafting
    needs: [target_customers]
    gives: customer_offers
    parameters:
      - name: valid_days
        type: integer
        description: Days for which an offer stays valid.
        examples: [7, 14, 30]
    reliability: 0.94
    error_codes: [timeout, unavailable]
    requests:
      - prepare percent-off offers
      - offer a percentage off the next purchase

  - name: email_customer_offers
    description: Emails each customer their offer through the marketing platform.
    operation: send
    capability: offer_emailing
    needs: [customer_offers]
    gives: offer_delivery_receipt
    parameters:
      - name: sender_address
        type: string
        description: Address that customers see as the sender.
        examples: ["shop@example.com", "offers@example.com"]
    side_effect: true
    reliability: 0.82
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - email the offers to the customers
      - get the offers into the customers' inboxes
  - name: send_offers_over_smtp
    alternative_to: email_customer_offers
    description: Emails each customer their offer through the store's own mail server.
    reliability: 0.92
    error_codes: [timeout, unavailable, credentials_expired]

  - name: post_offer_postcards
    description: Orders a printed postcard with each customer's offer from a direct mail service.
    operation: send
    capability: offer_postcard_mailing
    needs: [customer_offers]
    gives: offer_delivery_receipt
    parameters:
      - name: sender_address
        type: string
        description: Address that customers see as the sender.
        examples: ["shop@example.com", "offers@example.com"]
    side_effect: true
    reliability: 0.97
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - mail the offers as printed postcards
      - send the offers by post

  - name: total_sales_by_category
    description: Sums the value of order lines for each product category.
    operation: aggregate
    capability: category_sales_totalling
    needs: [priced_order_lines]
    gives: sales_totals
    parameters: []
    reliability: 0.90
    error_codes: [timeout, crashed]
    requests:
      - total the sales by product category
      - work out what each category brought in

  - name: total_sales_by_region
    description: Sums the value of order lines for each sales region.
    operation: aggregate
    capability: regional_sales_totalling
    needs: [priced_order_lines]
    gives: sales_totals
    parameters: []
    reliability: 0.91
    error_codes: [timeout, unavailable, crashed]
    requests:
      - total the sales by region
      - work out what each region brought in
  - name: query_regional_sales_cube
    alternative_to: total_sales_by_region
    description: Sums order lines by sales region in the analytics warehouse.
    reliability: 0.85
    error_codes: [timeout, unavailable, credentials_expired]

  - name: rank_best_sellers
    description: Ranks products by units sold.
    operation: rank
    capability: best_seller_ranking
    needs: [priced_order_lines, product_catalog]
    gives: featured_products
    parameters: []
    reliability: 0.83
    error_codes: [timeout, unavailable]
    requests:
      - find the best-selling products
      - shortlist the products that sold the most units

  - name: rank_slow_movers
    description: Ranks products by how slowly they sell.
    operation: rank
    capability: slow_mover_ranking
    needs: [priced_order_lines, product_catalog]
    gives: featured_products
    parameters: []
    reliability: 0.94
    error_codes: [timeout, unavailable]
    requests:
      - find the slowest-selling products
      - shortlist the products that hardly sell
  - name: scan_slow_moving_skus
    alternative_to: rank_slow_movers
    description: Scans sell-through rates to list the products that sell most slowly.
    reliability: 0.93
    error_codes: [unavailable, crashed]

  - name: publish_storefront_collection
    description: Publishes a list of products as a collection on the storefront.
    operation: update
    capability: storefront_collection_publishing
    needs: [featured_products]
    gives: storefront_receipt
    parameters:
      - name: collection_name
        type: string
        description: Storefront collection to update.
        examples: ["featured", "seasonal-picks"]
    side_effect: true
    reliability: 0.82
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - feature the products on the storefront
      - put the shortlisted products live in a collection
  - name: publish_collection_via_cms
    alternative_to: publish_storefront_collection
    description: Publishes a product collection to the storefront through the content management system.
    reliability: 0.84
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]

  - name: post_sales_to_accounting
    description: Posts sales totals to the accounting system.
    operation: write
    capability: sales_total_posting
    needs: [sales_totals]
    gives: sales_posting_receipt
    parameters:
      - name: ledger_account
        type: string
        description: Ledger account to post to.
        examples: ["4000-sales", "4100-online-sales"]
    side_effect: true
    reliability: 0.92
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - book the sales totals in the accounts
      - record the takings in the accounting system

  - name: render_sales_review_pdf
    description: Lays out sales totals and a product shortlist as a PDF document.
    operation: render
    capability: sales_review_document
    needs: [sales_totals, featured_products]
    gives: trading_review
    parameters:
      - name: review_title
        type: string
        description: Title of the sales review.
        examples: ["Weekly trading review", "Quarterly sales review"]
    reliability: 0.97
    error_codes: [timeout, crashed]
    requests:
      - write up a printable sales review
      - produce the sales review as a pdf

  - name: render_sales_review_slides
    description: Lays out sales totals and a product shortlist as a slide deck.
    operation: render
    capability: sales_review_deck
    needs: [sales_totals, featured_products]
    gives: trading_review
    parameters:
      - name: review_title
        type: string
        description: Title of the sales review.
        examples: ["Weekly trading review", "Quarterly sales review"]
    reliability: 0.90
    error_codes: [timeout, unavailable, crashed]
    requests:
      - make a slide deck for the sales review
      - turn the sales figures into a presentation
  - name: build_sales_slides_online
    alternative_to: render_sales_review_slides
    description: Builds the sales review slide deck with a hosted presentation service.
    reliability: 0.80
    error_codes: [rate_limited, unavailable, credentials_expired]
