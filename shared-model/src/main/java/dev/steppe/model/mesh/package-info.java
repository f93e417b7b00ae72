/** Who is in the service mesh, and who may call whom. */
@NullMarked
package dev.steppe.model.mesh;

import org.jspecify.annotations.NullMarked;
