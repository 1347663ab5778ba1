(** The explicit network on an interval serves every probability measure: [measure_on_a_line].

    It reads a measure through the means of finitely many ramps, so it is continuous in W_1. *)

From Coq Require Import Reals List Lra Psatz.
From Lemmaformer Require Import Model Lipschitz LipschitzMeasures SlidesTheorem3 MeasuresOnALine.
From Lemmaformer Require Import Sums RealFacts Means Integrals Continuity DensityLimit OnALine.
Open Scope R_scope.

Lemma greatest_moves {A : Type} (s t : A -> R) l c : 0 <= c ->
  (forall a, Rabs (s a - t a) <= c) -> Rabs (greatest s l - greatest t l) <= c.
Proof.
  intros Hc close. destruct l as [|a l]; simpl; [split_Rabs; lra|].
  induction l as [|b l IH]; simpl; [apply close|]. revert IH.
  generalize (close b) (fold_right (fun b => Rmax (s b)) (s a) l)
    (fold_right (fun b => Rmax (t b)) (t a) l).
  intros near p q. revert near. rewrite !Rabs_le_iff. unfold Rmax. repeat destruct Rle_dec; lra.
Qed.

Lemma line_network_continuous Omega low h g n Q F :
  continuous_in_W1 1 Omega (measure_line_network low h g n Q F).
Proof.
  exists (INR g). intros mu nu x r _ _ _ close. unfold measure_line_network.
  assert (shift : forall c p q, c + p - (c + q) = p - q) by (intros; ring). rewrite shift.
  apply greatest_moves; [apply Rmult_le_pos;
    [apply pos_INR | exact (wasserstein_nonneg _ _ _ _ close)]|].
  intros anchor.
  assert (cancel : forall c p q e, c - p - e - (c - q - e) = q - p) by (intros; ring).
  rewrite cancel, <- Sum_minus. apply Sum_abs_le. intros j _.
  enough (Rabs (mu (area_ramp low h j) - nu (area_ramp low h j)) <= r) by (split_Rabs; lra).
  apply close. intros y z. rewrite euclid_line. unfold area_ramp, Rmin, Rmax.
  destruct (Rle_dec (_ - y O) 0), (Rle_dec (_ - z O) 0); repeat destruct Rle_dec; split_Rabs; lra.
Qed.

Theorem measure_on_a_line_holds : measure_on_a_line.
Proof.
  intros low h g n Q F Hh Hn HQ L Omega HF. assert (ball : in_a_ball 1 Omega).
  { exists (low ^ 2 + (low + L) ^ 2). intros x [above below]. unfold square, dot. cbn [Sum].
    generalize (pow2_ge_0 low) (pow2_ge_0 (low + L)).
    assert (x O * x O <= low ^ 2 \/ x O * x O <= (low + L) ^ 2); [|lra].
    revert below. generalize (low + L). intros high below.
    destruct (Rle_dec 0 (x O)); [right | left]; nra. }
  destruct (lipschitz_on_a_line_holds low h g n Q (on_lists F) Hh Hn HQ (C1_on_lists _ _ _ HF))
    as [(steady & N & allowed & runs) near].
  pose proof (line_network_continuous Omega low h g n Q F) as continuous. split.
  - apply transformer_from_lists with N; trivial; [now apply C1_from_lists|].
    intros nu x Hnu _. now apply runs.
  - apply error_from_lists; auto using C1_continuous.
Qed.
