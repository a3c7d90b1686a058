format_version: 1
domain: integration
artifacts:
  sales_platform: the sales platform
  erp_tenant: the ERP tenant
  mapping_workbook: the field mapping workbook
  message_broker: the message broker
  upstream_records: records from the sales platform
  field_mapping: a field mapping
  canonical_records: records in the ERP's format
  erp_records: records from the ERP
  matched_pairs: matched record pairs
  field_conflicts: conflicting fields
  golden_records: merged records
  change_batches: batches of changes
  erp_import_receipt: a receipt for the ERP import
  change_events: change events
  broker_session: a broker session
  event_publish_receipt: a receipt for the published events
  conflict_ticket_receipt: a receipt for the filed tickets
  sync_coverage_report: a sync coverage report
tools:
  - name: pull_customer_accounts
    description: Pulls customer accounts from the sales platform's REST API.
    operation: fetch
    capability: customer_account_extraction
    needs: [sales_platform]
    gives: upstream_records
    parameters:
      - name: changed_since
        type: string
        description: Earliest change date to include.
        examples: ["2025-01-15", "2025-06-30", "2025-11-01"]
    reliability: 0.83
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - sync the customer accounts
      - take the companies that buy from us
  - name: bulk_export_customer_accounts
    alternative_to: pull_customer_accounts
    description: Exports customer accounts with the sales platform's bulk API.
    reliability: 0.86
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]

  - name: pull_reseller_accounts
    description: Pulls reseller accounts from the sales platform's REST API.
    operation: fetch
    capability: reseller_account_extraction
    needs: [sales_platform]
    gives: upstream_records
    parameters:
      - name: changed_since
        type: string
        description: Earliest change date to include.
        examples: ["2025-01-15", "2025-06-30", "2025-11-01"]
    reliability: 0.99
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - sync the reseller accounts
      - take the companies that sell on our behalf

  - name: load_field_mapping
    description: Reads the mapping of sales fields to ERP fields from a workbook.
    operation: parse
    capability: field_mapping_loading
    needs: [mapping_workbook]
    gives: field_mapping
    parameters:
      - name: mapping_sheet
        type: string
        description: Sheet of the workbook that holds the mapping.
        examples: ["standard", "emea-rollout"]
    reliability: 0.88
    error_codes: [timeout, unavailable]
    requests:
      - load the field mapping
      - read which field goes where
  - name: convert_mapping_with_libreoffice
    alternative_to: load_field_mapping
    description: Converts a workbook with LibreOffice to read its field mapping.
    reliability: 0.97
    error_codes: [timeout, unavailable, crashed]

  - name: map_record_fields
    description: Renames and converts each record's fields according to a mapping.
    operation: transform
    capability: record_field_mapping
    needs: [upstream_records, field_mapping]
    gives: canonical_records
    parameters: []
    reliability: 0.95
    error_codes: [timeout, crashed]
    requests:
      - map the records to the erp's format
      - translate the fields for the erp

  - name: read_erp_billing_partners
    description: Reads the bill-to business partners from the ERP.
    operation: fetch
    capability: billing_partner_extraction
    needs: [erp_tenant]
    gives: erp_records
    parameters:
      - name: company_code
        type: string
        description: ERP company code to work in.
        examples: ["US01", "DE10", "UK20"]
    reliability: 0.91
    error_codes: [timeout, credentials_expired]
    requests:
      - compare with the erp's bill-to partners
      - check against the billing records in the erp

  - name: read_erp_shipping_partners
    description: Reads the ship-to business partners from the ERP.
    operation: fetch
    capability: shipping_partner_extraction
    needs: [erp_tenant]
    gives: erp_records
    parameters:
      - name: company_code
        type: string
        description: ERP company code to work in.
        examples: ["US01", "DE10", "UK20"]
    reliability: 0.96
    error_codes: [unavailable, credentials_expired]
    requests:
      - compare with the erp's ship-to partners
      - check against the delivery records in the erp
  - name: query_ship_to_odata
    alternative_to: read_erp_shipping_partners
    description: Queries the ERP's OData service for ship-to business partners.
    reliability: 0.88
    error_codes: [rate_limited, unavailable]

  - name: match_on_tax_number
    description: Pairs records from two systems that share a tax number.
    operation: join
    capability: tax_number_matching
    needs: [canonical_records, erp_records]
    gives: matched_pairs
    parameters: []
    reliability: 0.92
    error_codes: [timeout, unavailable]
    requests:
      - match the records on tax number
      - pair up companies by their vat registration
  - name: join_on_tax_number_sql
    alternative_to: match_on_tax_number
    description: Pairs records from two systems with a SQL join on tax number.
    reliability: 0.98
    error_codes: [timeout, unavailable, crashed]

  - name: match_on_web_domain
    description: Pairs records from two systems that share a web domain.
    operation: join
    capability: web_domain_matching
    needs: [canonical_records, erp_records]
    gives: matched_pairs
    parameters: []
    reliability: 0.88
    error_codes: [timeout, unavailable]
    requests:
      - match the records on web domain
      - pair up companies by their website

  - name: match_on_similar_names
    description: Pairs records from two systems whose company names are similar.
    operation: join
    capability: fuzzy_name_matching
    needs: [canonical_records, erp_records]
    gives: matched_pairs
    parameters: []
    reliability: 0.81
    error_codes: [timeout, unavailable, crashed]
    requests:
      - match the records on similar names
      - pair up companies by fuzzy name comparison
  - name: resolve_entities_by_name_api
    alternative_to: match_on_similar_names
    description: Pairs records by company name similarity with a hosted entity resolution service.
    reliability: 0.94
    error_codes: [timeout, unavailable, credentials_expired]

  - name: find_address_conflicts
    description: Lists the pairs whose postal addresses disagree.
    operation: validate
    capability: address_conflict_detection
    needs: [matched_pairs]
    gives: field_conflicts
    parameters: []
    reliability: 0.82
    error_codes: [timeout, unavailable]
    requests:
      - find where the addresses disagree
      - look for mismatched postal details
  - name: diff_normalised_addresses
    alternative_to: find_address_conflicts
    description: Normalises postal addresses and lists the pairs that still differ.
    reliability: 0.93
    error_codes: [timeout, unavailable, crashed]

  - name: find_payment_term_conflicts
    description: Lists the pairs whose payment terms disagree.
    operation: validate
    capability: payment_term_conflict_detection
    needs: [matched_pairs]
    gives: field_conflicts
    parameters: []
    reliability: 0.95
    error_codes: [timeout, unavailable]
    requests:
      - find where the payment terms disagree
      - look for mismatched credit terms
  - name: diff_payment_terms
    alternative_to: find_payment_term_conflicts
    description: Runs a field-level diff to list the pairs with different payment terms.
    reliability: 0.92
    error_codes: [timeout, unavailable, crashed]

  - name: merge_preferring_sales
    description: Merges each pair, settling conflicts in favour of the sales platform.
    operation: transform
    capability: sales_first_merging
    needs: [matched_pairs, field_conflicts]
    gives: golden_records
    parameters: []
    reliability: 0.93
    error_codes: [timeout, unavailable]
    requests:
      - let the sales platform win any conflict
      - trust the sales data when merging
  - name: apply_sales_survivorship_rules
    alternative_to: merge_preferring_sales
    description: Merges each pair with survivorship rules that favour the sales platform.
    reliability: 0.92
    error_codes: [timeout, unavailable, crashed]

  - name: merge_preferring_newest
    description: Merges each pair, settling conflicts in favour of the latest edit.
    operation: transform
    capability: newest_first_merging
    needs: [matched_pairs, field_conflicts]
    gives: golden_records
    parameters: []
    reliability: 0.89
    error_codes: [timeout, unavailable]
    requests:
      - let the latest edit win any conflict
      - trust the freshest value when merging
  - name: apply_last_write_wins
    alternative_to: merge_preferring_newest
    description: Merges each pair with a last-write-wins rule.
    reliability: 0.89
    error_codes: [timeout, unavailable, crashed]

  - name: build_delta_batches
    description: Builds batches that hold only the fields which differ from the ERP.
    operation: transform
    capability: delta_batching
    needs: [golden_records, erp_records]
    gives: change_batches
    parameters:
      - name: batch_size
        type: integer
        description: Number of records in each batch.
        examples: [100, 500, 2000]
    reliability: 0.85
    error_codes: [timeout, unavailable, crashed]
    requests:
      - include only the changed fields
      - ship the changes as deltas
  - name: generate_json_patches
    alternative_to: build_delta_batches
    description: Builds batches of JSON Patch documents with only the changed fields.
    reliability: 0.86
    error_codes: [unavailable, crashed]

  - name: build_full_record_batches
    description: Builds batches that hold every field of each changed record.
    operation: transform
    capability: full_record_batching
    needs: [golden_records, erp_records]
    gives: change_batches
    parameters:
      - name: batch_size
        type: integer
        description: Number of records in each batch.
        examples: [100, 500, 2000]
    reliability: 0.91
    error_codes: [timeout, crashed]
    requests:
      - include every field of a changed record
      - ship the changes as whole records

  - name: import_into_erp_sandbox
    description: Applies batches of changes to the ERP's test system.
    operation: update
    capability: sandbox_importing
    needs: [change_batches, erp_tenant]
    gives: erp_import_receipt
    parameters: []
    side_effect: true
    reliability: 0.97
    error_codes: [timeout, credentials_expired]
    requests:
      - apply the changes to the erp sandbox
      - try the import on the test system

  - name: import_into_erp_production
    description: Applies batches of changes to the live ERP.
    operation: update
    capability: production_importing
    needs: [change_batches, erp_tenant]
    gives: erp_import_receipt
    parameters: []
    side_effect: true
    reliability: 0.82
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - apply the changes to the live erp
      - run the import in production
  - name: send_idocs_to_production
    alternative_to: import_into_erp_production
    description: Applies batches of changes to the live ERP as IDoc messages.
    reliability: 0.87
    error_codes: [timeout, unavailable, credentials_expired]

  - name: encode_avro_events
    description: Encodes each record as an Avro event.
    operation: transform
    capability: avro_event_encoding
    needs: [canonical_records]
    gives: change_events
    parameters: []
    reliability: 0.84
    error_codes: [timeout, unavailable]
    requests:
      - encode the records as avro
      - make avro events of the records
  - name: serialise_with_fastavro
    alternative_to: encode_avro_events
    description: Encodes records as Avro events in bulk with fastavro.
    reliability: 0.90
    error_codes: [unavailable, crashed]

  - name: encode_protobuf_events
    description: Encodes each record as a Protocol Buffers event.
    operation: transform
    capability: protobuf_event_encoding
    needs: [canonical_records]
    gives: change_events
    parameters: []
    reliability: 0.84
    error_codes: [timeout, unavailable]
    requests:
      - encode the records as protobuf
      - make protocol buffers events of the records
  - name: transcode_events_to_protobuf
    alternative_to: encode_protobuf_events
    description: Encodes each record as a Protocol Buffers event with a transcoding service.
    reliability: 0.87
    error_codes: [timeout, rate_limited, unavailable]

  - name: open_broker_session
    description: Opens an authenticated session with the message broker.
    operation: fetch
    capability: broker_connection
    needs: [message_broker]
    gives: broker_session
    parameters: []
    reliability: 0.85
    error_codes: [unavailable, credentials_expired]
    requests:
      - connect to the broker
      - open a session on the message bus
  - name: connect_broker_rest_proxy
    alternative_to: open_broker_session
    description: Opens a session with the message broker through its REST proxy.
    reliability: 0.94
    error_codes: [timeout, unavailable, credentials_expired]

  - name: publish_change_events
    description: Publishes events to a topic on the message broker.
    operation: send
    capability: change_event_publishing
    needs: [change_events, broker_session]
    gives: event_publish_receipt
    parameters:
      - name: topic_name
        type: string
        description: Broker topic to publish to.
        examples: ["partners.changed", "masterdata.updates"]
    side_effect: true
    reliability: 0.99
    error_codes: [timeout, credentials_expired]
    requests:
      - publish the events to the topic
      - tell downstream systems over the message bus

  - name: file_ticket_per_conflict
    description: Opens a separate ticket for each conflict.
    operation: write
    capability: individual_ticket_filing
    needs: [field_conflicts]
    gives: conflict_ticket_receipt
    parameters:
      - name: project_key
        type: string
        description: Ticket project in which work is filed.
        examples: ["MDM", "BIZOPS"]
    side_effect: true
    reliability: 0.80
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - open a separate ticket for each conflict
      - have every mismatch tracked on its own ticket

  - name: file_summary_ticket
    description: Opens one ticket that lists all the conflicts.
    operation: write
    capability: summary_ticket_filing
    needs: [field_conflicts]
    gives: conflict_ticket_receipt
    parameters:
      - name: project_key
        type: string
        description: Ticket project in which work is filed.
        examples: ["MDM", "BIZOPS"]
    side_effect: true
    reliability: 0.98
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - open a single ticket for all the conflicts
      - have the mismatches tracked together on one ticket
  - name: email_summary_to_service_desk
    alternative_to: file_summary_ticket
    description: Opens one ticket for all the conflicts by emailing the service desk.
    reliability: 0.96
    error_codes: [timeout, unavailable, credentials_expired]

  - name: render_sync_coverage
    description: Reports the share of sales platform records that have a match in the ERP.
    operation: render
    capability: sync_coverage_reporting
    needs: [matched_pairs, upstream_records]
    gives: sync_coverage_report
    parameters:
      - name: include_examples
        type: boolean
        description: Whether sample records are shown.
        examples: [true, false]
    reliability: 0.90
    error_codes: [timeout, unavailable, crashed]
    requests:
      - report how many records found a match
      - show how well the two systems line up
