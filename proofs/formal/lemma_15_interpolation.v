(** Lemma 15: one hidden layer through any points.

    Sort the knots, start level at the first label, and at each knot turn towards the next
    point: f(z) = y 0 + sum of (turn i) hinge (z - x i). The hinges depend on the knots alone, so
    any number of label sets share them.

    Stated in statements/minimax/Lemma15.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Blocks Tables.
From Lemmaformer Require Export Interpolation.
Import ListNotations.
Open Scope R_scope.

Theorem lemma_15_holds : lemma_15.
Proof.
  intros N x y Bx By phi HN Hphi Hapart Hx Hy.
  destruct (knots_can_be_sorted N x phi Hphi Hapart) as [p Hp]. exists p. split; [easy|].
  assert (HY : mat_le 1 N (fun _ => y) By) by (intros o i _; apply Hy).
  split; [|split; [|split]].
  - intros i Hi. now apply (interpolation_at_knot N 1 p x (fun _ => y)).
  - now rewrite width_interpolation.
  - apply (interpolation_le N 1 p x _ Bx By phi); trivial; try lia.
    all: unfold Rmax; repeat destruct Rle_dec; lra.
  - intros z Hz. apply interpolation_magnitude; auto. lia.
Qed.
