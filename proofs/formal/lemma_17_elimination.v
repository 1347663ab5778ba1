(** Lemma 17: four neurons that notice a match.

    With g = 2 (x - y), the trapezoid hinge (g + 2) - hinge (g + 1) - hinge (g - 1) + hinge (g - 2)
    is 1 where x and y are close, and 0 where they are far apart.

    Stated in statements/minimax/Lemma17.v. *)

From Coq Require Import Reals List Lra Psatz.
From Lemmaformer Require Import Model Blocks Tables.
From Lemmaformer Require Export Trapezoid.
Import ListNotations.
Open Scope R_scope.

Lemma eval_elimination r x : eval (elimination r) x O = r * trapezoid (x O - x 1%nat).
Proof. run_network. tidy_hinges. ring. Qed.

Lemma elimination_le r c : Rabs r <= c -> 2 <= c -> block_le (elimination r) c.
Proof.
  intros Hr Hc. assert (- c <= r <= c) by (split_Rabs; lra).
  apply block_le_layer. rewrite block_le_linear. split; bound_table.
Qed.

Theorem lemma_17_holds : lemma_17.
Proof.
  intros r f. split; [|split; [easy | apply elimination_le; [apply Rmax_l | apply Rmax_r]]].
  intros x y. unfold value, f. rewrite eval_elimination. cbn [vector nth]. split; [|split].
  - intros ->%trapezoid_near. ring.
  - intros ->%trapezoid_far. ring.
  - pose proof (trapezoid_range (x - y)). unfold Rmin, Rmax. destruct Rle_dec; nra.
Qed.
