format_version: 1
domain: satellite_imagery
tools:
  - {name: geocode_aoi, description: "Area of interest from a place name.", gives: aoi, parameters: [{name: place, type: string, description: "Place name."}]}
  - {name: load_aoi_file, description: "Area of interest from a GeoJSON or shapefile.", gives: aoi, parameters: [{name: path, type: string, description: "File path."}]}
  - {name: search_optical, description: "Search the optical archive over an area.", needs: [aoi], gives: scene, parameters: [{name: max_cloud, type: number, description: "Maximum cloud cover, percent."}, {name: since, type: string, description: "Earliest date."}]}
  - {name: search_sar, description: "Search the radar archive over an area.", needs: [aoi], gives: scene, parameters: [{name: since, type: string, description: "Earliest date."}]}
  - {name: get_scene_by_id, description: "Fetch one scene by ID.", gives: scene, parameters: [{name: scene_id, type: string, description: "Scene identifier."}]}
  - {name: get_metadata, description: "Sensor, capture time and angles of a scene.", needs: [scene], gives: metadata}
  - {name: get_thumbnail, description: "Low-resolution preview of a scene.", needs: [scene], gives: thumbnail}
  - {name: orthorectify, description: "Terrain-correct a scene.", needs: [scene], gives: raster}
  - {name: build_mosaic, description: "Merge scenes into one seamless raster.", needs: [scene], gives: raster, parameters: [{name: resolution, type: number, description: "Metres per pixel."}]}
  - {name: compute_ndvi, description: "Vegetation index.", needs: [raster], gives: index_layer}
  - {name: compute_ndwi, description: "Surface water index.", needs: [raster], gives: index_layer}
  - {name: compute_nbr, description: "Burn severity index.", needs: [raster], gives: index_layer}
  - {name: zonal_stats, description: "Mean, min and max of an index layer.", needs: [index_layer], gives: statistics}
  - {name: detect_objects, description: "Detect and count objects in a raster.", needs: [raster], gives: detections, parameters: [{name: classes, type: array, description: "Kinds of object."}]}
  - {name: export_geotiff, description: "Write a raster to a GeoTIFF.", needs: [raster], gives: output, side_effect: true, parameters: [{name: out_path, type: string, description: "Destination path."}, {name: compress, type: boolean, description: "Compress the file."}]}
  - {name: publish_tiles, description: "Publish a raster as a web map.", needs: [raster], gives: output, side_effect: true, parameters: [{name: title, type: string, description: "Map title."}]}
  - {name: predict_passes, description: "Upcoming satellite overpasses of an area.", needs: [aoi], gives: overpass, parameters: [{name: days, type: integer, description: "Days ahead."}]}
  - {name: order_tasking, description: "Order a new capture on an overpass.", needs: [overpass], gives: tasking_order, side_effect: true}
  - {name: subscribe_aoi, description: "Notify when new imagery covers an area.", needs: [aoi], gives: subscription, side_effect: true}
