format_version: 1
domain: browser_automation
tools:
  - {name: launch_headless, description: "Start a browser with no window.", gives: browser}
  - {name: launch_headed, description: "Start a visible browser.", gives: browser}
  - {name: emulate_device, description: "Start a browser that emulates a phone or tablet.", gives: browser, parameters: [{name: device, type: string, description: "Device model."}]}
  - {name: goto_url, description: "Navigate to a URL.", needs: [browser], gives: page, parameters: [{name: url, type: string, description: "Address to load."}]}
  - {name: switch_tab, description: "Focus an open tab by title.", needs: [browser], gives: page, parameters: [{name: tab_title, type: string, description: "Title of the tab."}]}
  - {name: query_selector, description: "Locate an element by CSS selector.", needs: [page], gives: element, parameters: [{name: selector, type: string, description: "CSS selector."}]}
  - {name: get_by_text, description: "Locate an element by its visible label.", needs: [page], gives: element, parameters: [{name: label, type: string, description: "Visible text."}]}
  - {name: get_focused, description: "Return the element with keyboard focus.", needs: [page], gives: element}
  - {name: click, description: "Click an element.", needs: [element], gives: click_result, side_effect: true, parameters: [{name: double, type: boolean, description: "Double-click."}]}
  - {name: fill, description: "Type into an input.", needs: [element], gives: input_result, side_effect: true, parameters: [{name: text, type: string, description: "Text to enter."}]}
  - {name: set_input_files, description: "Upload files through a file input.", needs: [element], gives: upload, side_effect: true, parameters: [{name: files, type: array, description: "Local file paths."}]}
  - {name: get_computed_style, description: "Read an element's CSS.", needs: [element], gives: style}
  - {name: screenshot_page, description: "Capture the page as PNG.", needs: [page], gives: image, parameters: [{name: full_page, type: boolean, description: "Include the whole scrollable area."}]}
  - {name: screenshot_element, description: "Capture one element as PNG.", needs: [element], gives: image}
  - {name: diff_baseline, description: "Compare an image with the approved baseline.", needs: [image], gives: visual_diff, parameters: [{name: tolerance, type: number, description: "Percent of pixels allowed to differ."}]}
  - {name: get_console_logs, description: "Return console messages and JS errors.", needs: [page], gives: console_log}
  - {name: list_requests, description: "List the page's network requests.", needs: [page], gives: traffic}
  - {name: export_har, description: "Write network traffic to a HAR file.", needs: [traffic], gives: har_file, side_effect: true, parameters: [{name: path, type: string, description: "Output file."}]}
  - {name: get_cookies, description: "Read the page's cookies.", needs: [page], gives: cookies}
  - {name: audit_a11y, description: "Run accessibility checks.", needs: [page], gives: a11y_report}
