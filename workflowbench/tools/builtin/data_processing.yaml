format_version: 1
domain: data_processing
artifacts:
  data_lake: the data lake
  schema_registry: the schema registry
  reference_database: the reference database
  raw_event_files: raw event files
  event_schema: an event schema
  typed_rows: a typed table
  unique_rows: a deduplicated table
  complete_rows: a table without gaps
  lookup_table: a lookup table
  enriched_rows: an enriched table
  rollup_table: a rollup table
  suspect_rows: suspect rows
  scaled_features: scaled features
  warehouse_load_receipt: a receipt for the warehouse load
  feature_store_receipt: a receipt for the stored features
  quarantine_receipt: a receipt for the quarantined rows
  rollup_chart: a chart of the rollup
tools:
  - name: read_clickstream_partition
    description: Reads one partition of website clickstream events from the data lake.
    operation: read
    capability: clickstream_reading
    needs: [data_lake]
    gives: raw_event_files
    parameters:
      - name: partition_date
        type: string
        description: Date of the partition to read.
        examples: ["2025-03-01", "2025-07-15", "2025-10-31"]
    reliability: 0.92
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - load the website clickstream
      - start from the web click events
  - name: query_clickstream_with_trino
    alternative_to: read_clickstream_partition
    description: Reads one partition of website clickstream events through Trino.
    reliability: 0.91
    error_codes: [unavailable, credentials_expired]

  - name: read_mobile_events_partition
    description: Reads one partition of mobile app events from the data lake.
    operation: read
    capability: mobile_event_reading
    needs: [data_lake]
    gives: raw_event_files
    parameters:
      - name: partition_date
        type: string
        description: Date of the partition to read.
        examples: ["2025-03-01", "2025-07-15", "2025-10-31"]
    reliability: 0.94
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - load the mobile app events
      - start from the phone app's telemetry

  - name: fetch_registered_schema
    description: Fetches the current schema of a subject from the registry.
    operation: fetch
    capability: schema_lookup
    needs: [schema_registry]
    gives: event_schema
    parameters:
      - name: schema_subject
        type: string
        description: Name under which the schema is registered.
        examples: ["events-value", "tracking-value"]
    reliability: 0.98
    error_codes: [unavailable, credentials_expired]
    requests:
      - get the current schema
      - look up how the events are structured
  - name: read_schema_from_mirror
    alternative_to: fetch_registered_schema
    description: Reads the current schema of a subject from the registry's mirror.
    reliability: 0.87
    error_codes: [timeout, unavailable, credentials_expired]

  - name: parse_events_to_table
    description: Parses raw events into a table with the column types of a schema.
    operation: parse
    capability: event_parsing
    needs: [raw_event_files, event_schema]
    gives: typed_rows
    parameters: []
    reliability: 0.81
    error_codes: [unavailable, crashed]
    requests:
      - parse the events into a table
      - turn the raw events into typed rows
  - name: parse_events_with_arrow
    alternative_to: parse_events_to_table
    description: Decodes raw events into a typed table with Apache Arrow.
    reliability: 0.82
    error_codes: [timeout, unavailable, crashed]

  - name: dedupe_keep_first
    description: Removes duplicate rows, keeping the earliest of each.
    operation: clean
    capability: earliest_row_deduplication
    needs: [typed_rows]
    gives: unique_rows
    parameters:
      - name: key_columns
        type: array
        description: Columns that identify a row.
        examples: [["event_id"], ["user_id", "event_time"]]
    reliability: 0.89
    error_codes: [timeout, unavailable]
    requests:
      - keep only the earliest of any duplicates
      - drop the later repeats of each row

  - name: dedupe_keep_last
    description: Removes duplicate rows, keeping the latest of each.
    operation: clean
    capability: latest_row_deduplication
    needs: [typed_rows]
    gives: unique_rows
    parameters:
      - name: key_columns
        type: array
        description: Columns that identify a row.
        examples: [["event_id"], ["user_id", "event_time"]]
    reliability: 0.98
    error_codes: [timeout, unavailable]
    requests:
      - keep only the latest of any duplicates
      - let the newest version of each row win
  - name: dedupe_latest_with_spark
    alternative_to: dedupe_keep_last
    description: Keeps the newest row for each key with a Spark window query.
    reliability: 0.83
    error_codes: [timeout, unavailable, crashed]

  - name: fill_missing_with_median
    description: Replaces a column's missing values with its median.
    operation: clean
    capability: median_imputation
    needs: [unique_rows]
    gives: complete_rows
    parameters:
      - name: value_column
        type: string
        description: Numeric column to work on.
        examples: ["duration_ms", "payload_bytes"]
    reliability: 0.85
    error_codes: [timeout, unavailable]
    requests:
      - fill the gaps with the median
      - replace missing values with the column's middle value
  - name: impute_median_with_sklearn
    alternative_to: fill_missing_with_median
    description: Fills a column's missing values with its median using scikit-learn.
    reliability: 0.85
    error_codes: [timeout, unavailable, crashed]

  - name: forward_fill_missing
    description: Replaces each missing value with the last value before it.
    operation: clean
    capability: forward_imputation
    needs: [unique_rows]
    gives: complete_rows
    parameters:
      - name: value_column
        type: string
        description: Numeric column to work on.
        examples: ["duration_ms", "payload_bytes"]
    reliability: 0.89
    error_codes: [timeout, unavailable]
    requests:
      - carry the last known value into the gaps
      - forward-fill the missing values
  - name: forward_fill_with_polars
    alternative_to: forward_fill_missing
    description: Carries the last known value into a column's gaps with Polars.
    reliability: 0.93
    error_codes: [timeout, unavailable, crashed]

  - name: drop_incomplete_rows
    description: Removes the rows in which a column has no value.
    operation: clean
    capability: incomplete_row_removal
    needs: [unique_rows]
    gives: complete_rows
    parameters:
      - name: value_column
        type: string
        description: Numeric column to work on.
        examples: ["duration_ms", "payload_bytes"]
    reliability: 0.84
    error_codes: [timeout, unavailable]
    requests:
      - drop the rows with missing values
      - throw away the incomplete rows

  - name: fetch_location_dimension
    description: Fetches the table that maps users and devices to their location.
    operation: fetch
    capability: location_dimension_lookup
    needs: [reference_database]
    gives: lookup_table
    parameters: []
    reliability: 0.95
    error_codes: [timeout, credentials_expired]
    requests:
      - bring in the location details
      - add where each event came from geographically

  - name: fetch_plan_dimension
    description: Fetches the table that maps users and devices to their subscription plan.
    operation: fetch
    capability: plan_dimension_lookup
    needs: [reference_database]
    gives: lookup_table
    parameters: []
    reliability: 0.93
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - bring in the subscription plan details
      - add which pricing plan each event belongs to
  - name: download_plan_dimension_extract
    alternative_to: fetch_plan_dimension
    description: Downloads the nightly extract of the subscription plan lookup table.
    reliability: 0.90
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]

  - name: left_join_lookup
    description: Joins a lookup table to the rows, keeping those that have no match.
    operation: join
    capability: left_joining
    needs: [complete_rows, lookup_table]
    gives: enriched_rows
    parameters:
      - name: join_column
        type: string
        description: Column on which rows are matched.
        examples: ["user_id", "device_id"]
    reliability: 0.92
    error_codes: [unavailable, crashed]
    requests:
      - keep unmatched rows in the join
      - do a left join with the lookup table
  - name: left_join_with_duckdb
    alternative_to: left_join_lookup
    description: Runs a left outer join of rows and a lookup table in DuckDB.
    reliability: 0.97
    error_codes: [timeout, unavailable, crashed]

  - name: inner_join_lookup
    description: Joins a lookup table to the rows, dropping those that have no match.
    operation: join
    capability: inner_joining
    needs: [complete_rows, lookup_table]
    gives: enriched_rows
    parameters:
      - name: join_column
        type: string
        description: Column on which rows are matched.
        examples: ["user_id", "device_id"]
    reliability: 0.82
    error_codes: [unavailable, crashed]
    requests:
      - keep only matched rows in the join
      - do an inner join with the lookup table

  - name: roll_up_by_hour
    description: Sums a column for each hour.
    operation: aggregate
    capability: hourly_rollup
    needs: [enriched_rows]
    gives: rollup_table
    parameters:
      - name: value_column
        type: string
        description: Numeric column to work on.
        examples: ["duration_ms", "payload_bytes"]
    reliability: 0.95
    error_codes: [timeout, unavailable]
    requests:
      - roll the data up by hour
      - give hourly totals
  - name: roll_up_hourly_in_warehouse
    alternative_to: roll_up_by_hour
    description: Sums a column for each hour with a query in the warehouse.
    reliability: 0.97
    error_codes: [timeout, unavailable, credentials_expired]

  - name: roll_up_by_session
    description: Sums a column for each user session.
    operation: aggregate
    capability: session_rollup
    needs: [enriched_rows]
    gives: rollup_table
    parameters:
      - name: value_column
        type: string
        description: Numeric column to work on.
        examples: ["duration_ms", "payload_bytes"]
    reliability: 0.80
    error_codes: [timeout, unavailable]
    requests:
      - roll the data up by session
      - give a total for each visit
  - name: sessionize_with_spark
    alternative_to: roll_up_by_session
    description: Groups rows into user sessions on a Spark cluster and sums a column for each.
    reliability: 0.84
    error_codes: [timeout, unavailable, crashed]

  - name: find_null_violations
    description: Lists the rows that lack a field which the schema requires.
    operation: validate
    capability: required_field_checking
    needs: [typed_rows, event_schema]
    gives: suspect_rows
    parameters: []
    reliability: 0.99
    error_codes: [timeout, unavailable]
    requests:
      - find the rows that lack required fields
      - check for empty mandatory columns
  - name: run_not_null_expectations
    alternative_to: find_null_violations
    description: Runs not-null checks and lists the rows that lack a required field.
    reliability: 0.96
    error_codes: [timeout, unavailable, crashed]

  - name: find_range_violations
    description: Lists the rows with a value outside the range that the schema allows.
    operation: validate
    capability: value_range_checking
    needs: [typed_rows, event_schema]
    gives: suspect_rows
    parameters: []
    reliability: 0.87
    error_codes: [timeout, unavailable]
    requests:
      - find the rows with out-of-range values
      - check for values beyond the allowed limits

  - name: standardize_column
    description: Rescales a column to zero mean and unit variance.
    operation: transform
    capability: z_score_scaling
    needs: [complete_rows]
    gives: scaled_features
    parameters:
      - name: value_column
        type: string
        description: Numeric column to work on.
        examples: ["duration_ms", "payload_bytes"]
    reliability: 0.90
    error_codes: [timeout, unavailable]
    requests:
      - standardise the values
      - convert the values to z-scores

  - name: min_max_scale_column
    description: Rescales a column to lie between zero and one.
    operation: transform
    capability: min_max_scaling
    needs: [complete_rows]
    gives: scaled_features
    parameters:
      - name: value_column
        type: string
        description: Numeric column to work on.
        examples: ["duration_ms", "payload_bytes"]
    reliability: 0.92
    error_codes: [timeout, unavailable]
    requests:
      - scale the values to the unit interval
      - apply min-max scaling
  - name: min_max_scale_with_dask
    alternative_to: min_max_scale_column
    description: Applies min-max scaling to a column in parallel with Dask.
    reliability: 0.88
    error_codes: [timeout, unavailable, crashed]

  - name: append_to_warehouse_table
    description: Adds rows to a warehouse table, leaving its existing rows in place.
    operation: write
    capability: warehouse_appending
    needs: [rollup_table]
    gives: warehouse_load_receipt
    parameters:
      - name: target_table
        type: string
        description: Warehouse table to write to.
        examples: ["analytics.event_summary", "staging.event_rollup"]
    side_effect: true
    reliability: 0.91
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - append the result to the warehouse table
      - add the totals to what the warehouse already holds

  - name: overwrite_warehouse_table
    description: Replaces all the rows of a warehouse table.
    operation: write
    capability: warehouse_overwriting
    needs: [rollup_table]
    gives: warehouse_load_receipt
    parameters:
      - name: target_table
        type: string
        description: Warehouse table to write to.
        examples: ["analytics.event_summary", "staging.event_rollup"]
    side_effect: true
    reliability: 0.96
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - overwrite the warehouse table with the result
      - replace what the warehouse holds with the new totals
  - name: swap_in_staging_table
    alternative_to: overwrite_warehouse_table
    description: Replaces a warehouse table's contents by loading a staging table and swapping it in.
    reliability: 0.83
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]

  - name: publish_to_feature_store
    description: Writes features to the feature store for models to use.
    operation: write
    capability: feature_publishing
    needs: [scaled_features]
    gives: feature_store_receipt
    parameters:
      - name: feature_group
        type: string
        description: Feature group to write to.
        examples: ["engagement", "session_quality"]
    side_effect: true
    reliability: 0.86
    error_codes: [timeout, credentials_expired]
    requests:
      - publish the features for the models
      - save the values to the feature store

  - name: quarantine_suspect_rows
    description: Moves suspect rows to a queue for manual review.
    operation: write
    capability: row_quarantining
    needs: [suspect_rows]
    gives: quarantine_receipt
    parameters:
      - name: review_queue
        type: string
        description: Queue in which rows await review.
        examples: ["data-stewards", "quality-triage"]
    side_effect: true
    reliability: 0.88
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - quarantine the bad rows
      - hand the suspect rows over for review
  - name: insert_into_quarantine_table
    alternative_to: quarantine_suspect_rows
    description: Inserts suspect rows into the quarantine table behind a review queue.
    reliability: 0.90
    error_codes: [timeout, unavailable, credentials_expired]

  - name: plot_rollup_bars
    description: Draws totals as a bar chart with suspect rows marked.
    operation: render
    capability: rollup_bar_plotting
    needs: [rollup_table, suspect_rows]
    gives: rollup_chart
    parameters:
      - name: chart_title
        type: string
        description: Title shown above the chart.
        examples: ["Event overview", "Usage at a glance"]
    reliability: 0.86
    error_codes: [timeout, unavailable, crashed]
    requests:
      - draw the totals as a bar chart
      - show the totals as bars
  - name: render_bar_chart_with_api
    alternative_to: plot_rollup_bars
    description: Draws totals as a bar chart with a hosted charting service.
    reliability: 0.99
    error_codes: [rate_limited, unavailable, credentials_expired]

  - name: plot_rollup_heatmap
    description: Draws totals as a heat map with suspect rows marked.
    operation: render
    capability: rollup_heatmap_plotting
    needs: [rollup_table, suspect_rows]
    gives: rollup_chart
    parameters:
      - name: chart_title
        type: string
        description: Title shown above the chart.
        examples: ["Event overview", "Usage at a glance"]
    reliability: 0.94
    error_codes: [timeout, crashed]
    requests:
      - draw the totals as a heat map
      - show the totals as a grid of colours
