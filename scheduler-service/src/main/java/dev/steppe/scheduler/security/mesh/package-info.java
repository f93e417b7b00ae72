/** The service mesh's intentions, names and certificates. */
@NullMarked
package dev.steppe.scheduler.security.mesh;

import org.jspecify.annotations.NullMarked;
