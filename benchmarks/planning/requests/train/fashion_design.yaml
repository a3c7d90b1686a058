format_version: 1
domain: fashion_design
tools:
  - {name: styles.get, description: "Get a style by its code.", gives: style, parameters: [{name: style_code, type: string, description: "Style code."}]}
  - {name: styles.listByCollection, description: "List the styles in a collection.", gives: style, parameters: [{name: collection, type: string, description: "Collection name."}]}
  - {name: styles.listBestsellers, description: "List last season's top-selling styles.", gives: style, parameters: [{name: top, type: integer, description: "How many to list."}]}
  - {name: fabrics.search, description: "Search the fabric library.", gives: fabric, parameters: [{name: material, type: string, description: "Fibre or weave."}]}
  - {name: fabrics.listDeadstock, description: "List leftover fabric from past seasons.", gives: fabric}
  - {name: palettes.fromImage, description: "Extract a colour palette from an image.", gives: palette, parameters: [{name: image_path, type: string, description: "Path of the image."}]}
  - {name: palettes.fromTrends, description: "Get the forecast colours for a season.", gives: palette, parameters: [{name: season, type: string, description: "Season to forecast."}]}
  - {name: colorways.create, description: "Apply a palette to a style.", needs: [style, palette], gives: colorway}
  - {name: sketches.flat, description: "Draw a style's technical flat, front and back.", needs: [style], gives: drawing}
  - {name: sketches.render3d, description: "Render a style on a 3D avatar.", needs: [style], gives: drawing}
  - {name: patterns.get, description: "Get a style's base-size pattern pieces.", needs: [style], gives: pattern}
  - {name: patterns.grade, description: "Scale a pattern to other sizes.", needs: [pattern], gives: graded_pattern, parameters: [{name: sizes, type: array, description: "Sizes to produce."}]}
  - {name: markers.create, description: "Lay out graded pieces for cutting with least waste.", needs: [graded_pattern], gives: marker, parameters: [{name: width_cm, type: number, description: "Cloth width in centimetres."}]}
  - {name: costing.estimate, description: "Unit cost of a style in a fabric.", needs: [style, fabric], gives: cost, parameters: [{name: units, type: integer, description: "Size of the production run."}]}
  - {name: fabrics.footprint, description: "Water and carbon impact of a fabric.", needs: [fabric], gives: footprint}
  - {name: fittings.getNotes, description: "Comments from a style's last fitting.", needs: [style], gives: fit_notes}
  - {name: techpacks.build, description: "Compile a factory specification from a drawing and fabric.", needs: [drawing, fabric], gives: techpack, parameters: [{name: include_trims, type: boolean, description: "List buttons, zips and labels."}]}
  - {name: samples.requestFactory, description: "Order a sample from an outside factory.", needs: [techpack], gives: sample_order, side_effect: true, parameters: [{name: factory, type: string, description: "Factory name."}]}
  - {name: samples.requestAtelier, description: "Have the in-house atelier sew a toile.", needs: [pattern], gives: sample_order, side_effect: true}
  - {name: swatches.order, description: "Order swatches of a fabric from the mill.", needs: [fabric], gives: swatch_order, side_effect: true}
  - {name: styles.approve, description: "Approve a style for production.", needs: [style], gives: approval, side_effect: true}
