format_version: 1
domain: spreadsheet_editor
tools:
  - {name: openWorkbook, description: "Open a workbook by file path.", gives: workbook, parameters: [{name: path, type: string, description: "File path."}]}
  - {name: createWorkbook, description: "Create an empty workbook.", gives: workbook, side_effect: true, parameters: [{name: title, type: string, description: "Workbook title."}]}
  - {name: getLastOpenedWorkbook, description: "Return the most recently used workbook.", gives: workbook}
  - {name: getSheetByName, description: "Get a worksheet by its tab name.", needs: [workbook], gives: sheet, parameters: [{name: sheetName, type: string, description: "Tab name."}]}
  - {name: getActiveSheet, description: "Get the worksheet currently in view.", needs: [workbook], gives: sheet}
  - {name: readRange, description: "Read cells by A1 address.", needs: [sheet], gives: cells, parameters: [{name: range, type: string, description: "A1 range."}]}
  - {name: findCells, description: "Find cells containing some text.", needs: [sheet], gives: cells, parameters: [{name: text, type: string, description: "Text to find."}, {name: matchCase, type: boolean, description: "Case-sensitive match."}]}
  - {name: listErrorCells, description: "List cells whose formulas return errors.", needs: [sheet], gives: cells}
  - {name: tracePrecedents, description: "List the inputs that cells depend on.", needs: [cells], gives: precedents}
  - {name: setFillColor, description: "Set the background colour of cells.", needs: [cells], gives: fill_change, side_effect: true, parameters: [{name: color, type: string, description: "Colour name or hex code."}]}
  - {name: lockCells, description: "Protect cells from editing.", needs: [cells], gives: protection, side_effect: true}
  - {name: sortRows, description: "Sort a sheet by one column.", needs: [sheet], gives: sorted_rows, side_effect: true, parameters: [{name: column, type: string, description: "Column header."}, {name: descending, type: boolean, description: "Largest first."}]}
  - {name: removeDuplicates, description: "Delete repeated rows.", needs: [sheet], gives: deduplication, side_effect: true}
  - {name: createPivotTable, description: "Aggregate a sheet in a pivot table.", needs: [sheet], gives: pivot, side_effect: true, parameters: [{name: groupBy, type: array, description: "Fields to group by."}]}
  - {name: addLineChart, description: "Plot cells as a line chart.", needs: [cells], gives: chart, side_effect: true}
  - {name: addPieChart, description: "Plot cells as a pie chart.", needs: [cells], gives: chart, side_effect: true}
  - {name: listRevisions, description: "List a workbook's edit history.", needs: [workbook], gives: revisions, parameters: [{name: limit, type: integer, description: "Number of entries."}]}
  - {name: exportCsv, description: "Save a sheet as CSV.", needs: [sheet], gives: export_file}
  - {name: exportPdf, description: "Save a sheet as a printable PDF.", needs: [sheet], gives: export_file}
  - {name: emailExport, description: "Email an exported file.", needs: [export_file], gives: sent_email, side_effect: true, parameters: [{name: to, type: string, description: "Recipient address."}]}
