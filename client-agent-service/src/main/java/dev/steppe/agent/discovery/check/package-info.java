/** Health checks over the network, of jobs' services and of external ones alike. */
@NullMarked
package dev.steppe.agent.discovery.check;

import org.jspecify.annotations.NullMarked;
