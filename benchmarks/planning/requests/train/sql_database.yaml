format_version: 1
domain: sql_database
tools:
  - {name: db_find_table, description: "Resolve a table by name.", gives: table, parameters: [{name: table_name, type: string, description: "Table name."}]}
  - {name: db_largest_tables, description: "Tables ranked by size on disk.", gives: table, parameters: [{name: top, type: integer, description: "How many."}]}
  - {name: db_bloated_tables, description: "Tables with many dead tuples.", gives: table}
  - {name: db_describe, description: "Columns and types of a table.", needs: [table], gives: columns}
  - {name: db_sample_rows, description: "First rows of a table.", needs: [table], gives: rows, parameters: [{name: limit, type: integer, description: "Row count."}]}
  - {name: db_count_rows, description: "Exact row count of a table.", needs: [table], gives: row_count}
  - {name: db_foreign_keys, description: "Relations from and to a table.", needs: [table], gives: relations}
  - {name: db_list_indexes, description: "All indexes on a table.", needs: [table], gives: index}
  - {name: db_unused_indexes, description: "Indexes never scanned, database-wide.", gives: index}
  - {name: db_drop_index, description: "Drop indexes.", needs: [index], gives: index_drop, side_effect: true}
  - {name: db_create_index, description: "Build an index on a table.", needs: [table], gives: new_index, side_effect: true, parameters: [{name: on_columns, type: array, description: "Columns."}]}
  - {name: db_vacuum, description: "Reclaim dead space in a table.", needs: [table], gives: vacuum_run, side_effect: true}
  - {name: db_rows_to_csv, description: "Write fetched rows to a CSV file.", needs: [rows], gives: csv_file, side_effect: true, parameters: [{name: path, type: string, description: "Destination."}]}
  - {name: db_slow_queries, description: "Running statements slower than a threshold.", gives: query, parameters: [{name: seconds, type: number, description: "Threshold."}]}
  - {name: db_blocking_queries, description: "Statements holding locks that others wait on.", gives: query}
  - {name: db_explain, description: "Execution plan of a statement.", needs: [query], gives: plan}
  - {name: db_query_session, description: "Connection running a statement: user, client and application.", needs: [query], gives: session}
  - {name: db_terminate_session, description: "End a connection.", needs: [session], gives: termination, side_effect: true}
  - {name: db_find_role, description: "Resolve a role by name.", gives: role, parameters: [{name: role_name, type: string, description: "Role name."}]}
  - {name: db_role_privileges, description: "What a role may access.", needs: [role], gives: privileges}
  - {name: db_grant_select, description: "Give a role read access to a table.", needs: [role, table], gives: grant, side_effect: true}
  - {name: db_backup, description: "Start a full backup of the database.", gives: backup, side_effect: true, parameters: [{name: label, type: string, description: "Backup label."}]}
