goals:
  customer_account_extraction:
    - I need the sales platform's records of our end customers
  reseller_account_extraction:
    - I need the sales platform's records of our resellers
  field_mapping_loading:
    - I'd like to know which sales field corresponds to which ERP field, according to the workbook
  record_field_mapping:
    - I need the sales records with the field names and formats that the ERP expects
    - the accounts should be reshaped so that the ERP can understand them
  billing_partner_extraction:
    - who does the ERP have on file as the parties we invoice?
  shipping_partner_extraction:
    - who does the ERP have on file as the parties we ship goods to?
  tax_number_matching:
    - I want to know which sales and ERP records are the same firm, judging by tax ID
    - we need each account linked to the ERP partner that has the same VAT number
  web_domain_matching:
    - I want to know which sales and ERP records are the same firm, judging by internet domain
    - we need each account linked to the ERP partner that has the same web address
  fuzzy_name_matching:
    - I want to know which sales and ERP records are the same firm, judging by how alike the names are
    - we need each account linked to the ERP partner that is called roughly the same
  address_conflict_detection:
    - for which companies do the two systems hold different street addresses?
    - I need a list of the linked records whose mailing address is inconsistent
  payment_term_conflict_detection:
    - for which companies do the two systems hold different terms of payment?
    - I need a list of the linked records that are inconsistent about how long the firm has to pay
  sales_first_merging:
    - I'd like one golden record a company, with the sales side prevailing where they differ
    - we need the pairs merged, treating the sales system as the source of truth
  newest_first_merging:
    - I'd like one golden record a company, with the more recent change prevailing where they differ
    - we need the pairs merged on a last-write-wins basis
  delta_batching:
    - I need update batches for the ERP that carry just the differences
    - we want the changes batched up as minimal patches, with untouched fields left out
  full_record_batching:
    - I need update batches for the ERP that carry each changed record in full
    - we want the changes batched up as complete records, untouched fields and all
  sandbox_importing:
    - I'd like to see the updates land in the ERP's test environment, as a rehearsal
    - the sandbox copy of the ERP should end up with these changes in it
  production_importing:
    - the updates need to land in the real ERP, the one the business runs on
    - our production ERP should end up with these changes in it
  avro_event_encoding:
    - I need an Avro message for each of the records
    - our consumers read Avro, so the records have to be serialised that way
  protobuf_event_encoding:
    - I need a Protobuf message for each of the records
    - our consumers read Protocol Buffers, so the records have to be serialised that way
  broker_connection:
    - I need an authenticated connection to our message broker
  change_event_publishing:
    - subscribers on the broker should hear about each of these records
    - we want the changes to go out as events, so that other services can react
  individual_ticket_filing:
    - each inconsistency needs a ticket of its own, so that they can be assigned separately
    - I want to end up with as many tickets as there are conflicts
  summary_ticket_filing:
    - I want just one ticket, with every inconsistency listed in it
    - the data team asked for the conflicts in one roll-up ticket instead of a flood of them
  sync_coverage_reporting:
    - what share of the sales records has a counterpart in the ERP?
    - the steering group wants a report on how complete the sync's coverage is
details:
  customer_account_extraction:
    - on the sales side, this concerns our end customers
    - the accounts in question are firms that purchase for their own use
  reseller_account_extraction:
    - on the sales side, this concerns our resellers
    - the accounts in question are channel partners who sell our products on
  billing_partner_extraction:
    - on the ERP side, the parties we invoice are the relevant ones
    - their ERP counterparts are the bill-to entries
  shipping_partner_extraction:
    - on the ERP side, the parties we send goods to are the relevant ones
    - their ERP counterparts are the ship-to entries
  tax_number_matching:
    - two records are the same firm if the tax ID agrees
    - the VAT number is what links the two systems
  web_domain_matching:
    - two records are the same firm if the internet domain agrees
    - a company's web address is what links the two systems
  fuzzy_name_matching:
    - two records are the same firm if they're called roughly the same
    - approximate company names are all we have to link the two systems
  address_conflict_detection:
    - the inconsistencies that matter are in street addresses
    - a conflict here means two different mailing addresses
  payment_term_conflict_detection:
    - the inconsistencies that matter are in terms of payment
    - a conflict here means two different ideas of how long the firm has to pay
  sales_first_merging:
    - where they differ, the sales side prevails
    - the sales system is our source of truth
  newest_first_merging:
    - where they differ, the more recent change prevails
    - our rule for merging is last write wins
  delta_batching:
    - the batches should carry just the differences
    - untouched fields must stay out of the update
  full_record_batching:
    - the batches should carry each record in full
    - the update has to have complete records, untouched fields and all
  avro_event_encoding:
    - the consumers read Avro
    - Avro is the wire format
  protobuf_event_encoding:
    - the consumers read Protocol Buffers
    - Protobuf is the wire format
values:
  changed_since: ["Only accounts changed from {} on matter", "Account changes before {} can be ignored"]
  mapping_sheet: ['The mapping is on the "{}" sheet', 'The workbook tab you want is "{}"']
  company_code: ["We're in company code {}", "The ERP knows our company as {}"]
  batch_size: ["A batch holds {} records", "Records should go {} at a time"]
  topic_name: ['The topic is "{}"', 'Subscribers listen on "{}"']
  project_key: ["Tickets belong in the {} project", "The ticket project's key is {}"]
switches:
  include_examples: {when_true: "I'd like some sample records shown", when_false: "No sample records, please"}
