goals:
  clickstream_reading:
    - I need the raw files of what visitors clicked on our site
  mobile_event_reading:
    - I need the raw event files that our iOS and Android apps sent
  schema_lookup:
    - what does the registry currently have as the schema for these events?
  event_parsing:
    - I'd like the events as a proper table, with the right type on every column
    - the analysts can't use raw event files and need them in typed, tabular form
  earliest_row_deduplication:
    - I want a table with no duplicates, where the first occurrence is the one that survives
    - each row should appear only once, in its original version
  latest_row_deduplication:
    - I want a table with no duplicates, where the last occurrence is the one that survives
    - each row should appear only once, in its most recent version
  median_imputation:
    - I need a table with no blanks, where the column's median stands in for them
    - we want the data back with every hole imputed by the median
  forward_imputation:
    - I need a table with no blanks, where each one takes the value from the row before
    - we want the data back with the previous observation repeated over every hole
  incomplete_row_removal:
    - I need a table that has only the rows where the value is actually there
    - we want the data back minus any record that has a blank
  location_dimension_lookup:
    - I need the reference table that says where each user and device is
  plan_dimension_lookup:
    - I need the reference table that says which subscription tier each user and device is on
  left_joining:
    - I'd like the events enriched from the lookup, without losing those that it doesn't cover
    - we need the reference columns attached to every row, left blank where nothing matches
  inner_joining:
    - I'd like the events enriched from the lookup, minus those that it doesn't cover
    - we need the reference columns attached, and only rows found on both sides in the result
  hourly_rollup:
    - I want to see how the total moves from one hour to the next
    - we need a summary table with one sum per hour
  session_rollup:
    - I want to know what each user session adds up to
    - we need a summary table with one sum per session
  required_field_checking:
    - which records are missing something that the schema says must be there?
    - I need a list of the rows that have a null in a compulsory field
  value_range_checking:
    - which records have a number bigger or smaller than the schema permits?
    - I need a list of the rows that break the schema's bounds
  z_score_scaling:
    - the modellers want the column centred on zero with a variance of one
    - I need features expressed in standard deviations from the mean
  min_max_scaling:
    - the modellers want the column squeezed between 0 and 1
    - I need features where the smallest value becomes zero and the largest becomes one
  warehouse_appending:
    - the warehouse should gain the new totals, with its existing rows left as they are
    - I want this summary in the warehouse alongside the history that's there
  warehouse_overwriting:
    - the warehouse table should contain these totals and nothing from before
    - I want this summary to supersede all the old rows in the warehouse
  feature_publishing:
    - our models need to be able to get these values from the feature store
    - the ML team is waiting for the scaled column to appear in their feature store
  row_quarantining:
    - the dubious records should end up in a queue where a person can look at them
    - I want any offending rows set aside for manual inspection
  rollup_bar_plotting:
    - I'd like a bar graph of the totals, with the dubious rows marked
    - the dashboard needs a chart with one bar for each total
  rollup_heatmap_plotting:
    - I'd like a heatmap of the totals, with the dubious rows marked
    - the dashboard needs a chart where each total is a cell shaded by its size
details:
  clickstream_reading:
    - the data is what visitors clicked on our site
    - we're talking about browser traffic on the website
  mobile_event_reading:
    - the data is what our iOS and Android apps sent
    - we're talking about activity in the mobile app
  earliest_row_deduplication:
    - where a row is repeated, its first occurrence is the one that counts
    - among duplicates, the original is the one to believe
  latest_row_deduplication:
    - where a row is repeated, its last occurrence is the one that counts
    - among duplicates, the most recent is the one to believe
  median_imputation:
    - the column's median can stand in for any blanks
    - holes in the data should be imputed by the median
  forward_imputation:
    - a blank should take the value from the row before it
    - where there's a hole in the data, the previous observation still holds
  incomplete_row_removal:
    - a record with a blank in it is no use to us and can go
    - rows with holes should be left out, never patched
  location_dimension_lookup:
    - each event should be labelled with where the user is
    - the extra context we want is geography
  plan_dimension_lookup:
    - each event should be labelled with the user's subscription tier
    - the extra context we want is which plan people are paying for
  left_joining:
    - events that the lookup doesn't cover must still be there afterwards
    - no row may get lost just because it has no match
  inner_joining:
    - events that the lookup doesn't cover should fall away
    - a row belongs in the result only if it has a match
  hourly_rollup:
    - there should be one sum per hour
    - the grain of the summary is hour by hour
  session_rollup:
    - there should be one sum per user session
    - the grain of the summary is a single session
  required_field_checking:
    - a row is dubious if a compulsory field is null
    - by bad records I mean those missing something that the schema insists on
  value_range_checking:
    - a row is dubious if it breaks the schema's bounds
    - by bad records I mean those with a number bigger or smaller than permitted
  z_score_scaling:
    - the features should be centred on zero with a variance of one
    - values are to be in standard deviations from the mean
  min_max_scaling:
    - the features should all lie between 0 and 1
    - the smallest value is to become zero and the largest one
values:
  partition_date: ["The day to look at is {}", "It's the {} partition"]
  schema_subject: ['The schema is registered as "{}"', 'The registry knows the subject as "{}"']
  key_columns: ["A row is identified by {}", "Two rows are the same if they agree on {}"]
  value_column: ['The numbers we care about are in "{}"', 'The measure is the "{}" column']
  join_column: ['The tables line up on "{}"', 'The lookup is keyed by "{}"']
  target_table: ['The destination is "{}"', 'In the warehouse, the table is "{}"']
  feature_group: ['They belong to the feature group "{}"', 'The group to write to is "{}"']
  review_queue: ['The queue for that is "{}"', 'Reviewers watch the "{}" queue']
  chart_title: ['The chart should be headed "{}"', 'Put "{}" above the chart']
