format_version: 1
domain: weather_station
tools:
  - {name: station_code_lookup, description: "Finds one weather station by its identifying code.", gives: stations, parameters: [{name: station_code, type: string, description: "The station's code."}]}
  - {name: nearby_station_search, description: "Finds the stations within some distance of a place.", gives: stations, parameters: [{name: place, type: string, description: "The place to search around."}, {name: radius_km, type: number, description: "Distance in kilometres."}]}
  - {name: silent_station_selection, description: "Selects the stations that have stopped reporting.", gives: stations}
  - {name: live_reading_retrieval, description: "Retrieves what each station is measuring at this moment.", needs: [stations], gives: readings}
  - {name: archived_reading_retrieval, description: "Retrieves each station's past measurements from the archive.", needs: [stations], gives: readings, parameters: [{name: days_back, type: integer, description: "Days of history."}, {name: variables, type: array, description: "Quantities to retrieve."}]}
  - {name: logger_file_import, description: "Reads measurements from a file copied off a data logger.", gives: readings, parameters: [{name: file_path, type: string, description: "Where the file is."}]}
  - {name: spike_removal, description: "Cleans readings by discarding physically implausible values.", needs: [readings], gives: clean_readings}
  - {name: gap_interpolation, description: "Cleans readings by estimating the values that are missing.", needs: [readings], gives: clean_readings, parameters: [{name: max_gap_minutes, type: integer, description: "Longest gap to fill, in minutes."}]}
  - {name: daily_summary_calculation, description: "Calculates each day's highs, lows and totals.", needs: [clean_readings], gives: summary}
  - {name: monthly_summary_calculation, description: "Calculates each month's means and totals.", needs: [clean_readings], gives: summary}
  - {name: climate_normal_comparison, description: "Compares a summary with the thirty-year average.", needs: [summary], gives: anomalies}
  - {name: wind_rose_plot, description: "Draws how often and how strongly the wind blew from each direction.", needs: [clean_readings], gives: chart}
  - {name: time_series_plot, description: "Draws the readings as lines over time.", needs: [clean_readings], gives: chart, parameters: [{name: chart_title, type: string, description: "The heading of the chart."}]}
  - {name: frost_risk_assessment, description: "Assesses the chance of frost in the coming night.", needs: [readings], gives: hazard, parameters: [{name: threshold_c, type: number, description: "Critical temperature in Celsius."}]}
  - {name: fire_danger_assessment, description: "Rates the danger of wildfire from heat, dryness and wind.", needs: [readings], gives: hazard}
  - {name: hazard_warning_broadcast, description: "Sends a warning about an assessed hazard to a group of subscribers.", needs: [hazard], gives: warning, side_effect: true, parameters: [{name: group, type: string, description: "The subscriber group."}]}
  - {name: equipment_health_check, description: "Reports each station's battery level, signal strength and sensor faults.", needs: [stations], gives: health_report}
  - {name: maintenance_visit_booking, description: "Books a technician to fix the faults in a health report.", needs: [health_report], gives: visit, side_effect: true, parameters: [{name: technician, type: string, description: "Who goes."}, {name: visit_date, type: string, description: "The day of the visit."}]}
  - {name: sampling_interval_change, description: "Changes how often each station takes a measurement.", needs: [stations], gives: configuration, side_effect: true, parameters: [{name: interval_seconds, type: integer, description: "Seconds between measurements."}]}
  - {name: national_service_submission, description: "Submits a summary to the national meteorological service.", needs: [summary], gives: submission, side_effect: true, parameters: [{name: provisional, type: boolean, description: "Whether the figures are marked provisional."}]}
