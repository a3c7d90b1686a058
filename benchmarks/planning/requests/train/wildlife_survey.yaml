format_version: 1
domain: wildlife_survey
tools:
  - {name: survey_site_lookup, description: "Finds a registered survey site by its name.", gives: site, parameters: [{name: site_name, type: string, description: "Name of the site."}]}
  - {name: overdue_site_selection, description: "Selects the sites that have gone too long without a survey visit.", gives: site, parameters: [{name: months, type: integer, description: "Months since the last visit."}]}
  - {name: camera_trap_import, description: "Imports the photographs from a folder of camera-trap cards.", gives: photos, parameters: [{name: folder, type: string, description: "Path of the folder."}]}
  - {name: drone_imagery_retrieval, description: "Retrieves the aerial photographs taken on a drone flight.", gives: photos, parameters: [{name: flight_code, type: string, description: "Code of the flight."}]}
  - {name: blank_frame_removal, description: "Discards photographs in which no animal appears.", needs: [photos], gives: animal_photos}
  - {name: photo_species_identification, description: "Recognises the species in each photograph and records it as a sighting.", needs: [animal_photos], gives: sightings, parameters: [{name: min_confidence, type: number, description: "Lowest confidence to accept, from 0 to 1."}]}
  - {name: acoustic_call_detection, description: "Detects bird and bat calls in a site's sound recordings and records them as sightings.", needs: [site], gives: sightings}
  - {name: transect_record_retrieval, description: "Retrieves the sightings that surveyors noted while walking a site's transects.", needs: [site], gives: sightings, parameters: [{name: year, type: integer, description: "Survey year."}]}
  - {name: volunteer_report_collection, description: "Collects the sightings of chosen species that members of the public have submitted.", gives: sightings, parameters: [{name: species, type: array, description: "Common names of the species."}]}
  - {name: distance_sampling_estimate, description: "Estimates population size from how far each animal was from the observer.", needs: [sightings], gives: population}
  - {name: mark_recapture_estimate, description: "Estimates population size from how often marked individuals are seen again.", needs: [sightings], gives: population}
  - {name: population_trend_analysis, description: "Compares a population estimate with earlier years to show growth or decline.", needs: [population], gives: trend, parameters: [{name: baseline_year, type: integer, description: "Year to compare against."}]}
  - {name: diversity_index_calculation, description: "Calculates species richness and the Shannon index from sightings.", needs: [sightings], gives: diversity}
  - {name: protected_species_screening, description: "Flags sightings of threatened or legally protected species.", needs: [sightings], gives: protected_list}
  - {name: density_heatmap, description: "Draws a gridded map shaded by the number of sightings in each cell.", needs: [sightings], gives: map, parameters: [{name: cell_metres, type: integer, description: "Cell width in metres."}]}
  - {name: sighting_point_map, description: "Draws a map with one marker for each sighting.", needs: [sightings], gives: map}
  - {name: habitat_assessment, description: "Summarises the vegetation cover and habitat condition of a site.", needs: [site], gives: habitat}
  - {name: survey_report_drafting, description: "Drafts a written report about a population estimate.", needs: [population], gives: report, parameters: [{name: title, type: string, description: "Title of the report."}]}
  - {name: national_database_submission, description: "Submits sightings to the national biodiversity database.", needs: [sightings], gives: submission, side_effect: true, parameters: [{name: blur_locations, type: boolean, description: "Hide the exact coordinates."}]}
  - {name: field_visit_booking, description: "Books a surveyor to visit a site on a given day.", needs: [site], gives: visit, side_effect: true, parameters: [{name: surveyor, type: string, description: "Name of the surveyor."}, {name: visit_date, type: string, description: "Day of the visit."}]}
