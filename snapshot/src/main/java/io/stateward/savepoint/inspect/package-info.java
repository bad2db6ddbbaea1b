/// Inspects and verifies a snapshot. An [Inspection] has its headers, its [InspectionWarning]s and,
/// after a scan, its sizes. A [Verification] checks every file and decodes every record.
@NullMarked
package io.stateward.savepoint.inspect;

import org.jspecify.annotations.NullMarked;
