/** Real workloads on whole clusters: containers, and a proxy that follows the catalogue. */
@NullMarked
package dev.steppe.system.workloads;

import org.jspecify.annotations.NullMarked;
