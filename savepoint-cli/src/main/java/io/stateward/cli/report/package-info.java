/// The HTML page of `report`. `ReportData` serializes the analysis to JSON, and [ReportPage] embeds
/// it in one file with the page's script, its stylesheet and Apache ECharts.
@NullMarked
package io.stateward.cli.report;

import org.jspecify.annotations.NullMarked;
