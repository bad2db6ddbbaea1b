package io.stateward.state.cache;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CacheBudgetTest {
  @Test
  void releasesReservationWhenCacheShrinks() {
    CacheBudget budget = new CacheBudget(1000);
    CacheBudget.Allocation large = budget.registerCache();
    CacheBudget.Allocation shrinking = budget.registerCache();
    assertThat(large.updateLimit(900)).isEqualTo(750);
    assertThat(shrinking.updateLimit(300)).isEqualTo(250);
    assertThat(large.updateLimit(900)).isEqualTo(500);

    assertThat(shrinking.updateLimit(400)).isEqualTo(500);
    assertThat(large.updateLimit(900)).isEqualTo(500);

    assertThat(shrinking.updateLimit(100)).isEqualTo(500);
    assertThat(large.updateLimit(900)).isEqualTo(750);
  }
}
