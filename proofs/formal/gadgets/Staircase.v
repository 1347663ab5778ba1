(** What the two staircase networks compute, and how large they are. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Blocks Tables.
From Lemmaformer Require Export Lemma06.
Import ListNotations.
Open Scope R_scope.

Definition ramp (K : nat) (delta x : R) (k : nat) : R :=
  hinge (/ INR K - hinge ((ramp_end K k - x) / delta)).
Definition stairs (m K : nat) (delta x : R) : R := Sum m (ramp K delta x).

Lemma eval_deep_staircase m K delta x :
  eval (deep_staircase m K delta) x O = stairs m K delta (x O).
Proof.
  unfold deep_staircase. rewrite !eval_layer, eval_linear. unfold run_affine at 1, times.
  cbn [inputs weight bias]. rewrite Rplus_0_r. apply Sum_ext. intros k Hk.
  rewrite Rmult_1_l, relu_hinge. unfold ramp. f_equal. unfold run_affine at 1, times.
  cbn [inputs weight bias]. set (z := relu _).
  rewrite (Sum_ext _ _ (fun l => eye k l * - z l)), Sum_eye by (trivial; intros; ring).
  replace (z k) with (hinge ((ramp_end K k - x O) / delta)); [ring|].
  unfold z. rewrite relu_hinge. f_equal. unfold run_affine, times, Rdiv. simpl. ring.
Qed.

Lemma eval_shallow_staircase m K delta x : (1 <= K)%nat ->
  eval (shallow_staircase m K delta) x O = stairs m K delta (x O).
Proof.
  intros HK%INR_ge_1%inverse_in_unit. unfold shallow_staircase. rewrite eval_layer, eval_linear.
  unfold run_affine at 1, times. cbn [inputs weight bias]. rewrite Rplus_0_r, Sum_groups.
  apply Sum_ext. intros k _. cbn [Sum]. rewrite !relu_hinge. unfold run_affine, times.
  cbn [inputs weight bias Sum]. rewrite !Nat.div_add_l, !Nat.even_add, Nat.even_mul by easy.
  rewrite Bool.orb_true_r. simpl. rewrite Nat.add_0_r. unfold ramp.
  generalize (hinge_cases ((ramp_end K k - x O) / delta)).
  generalize (hinge ((ramp_end K k - x O) / delta)). intro. name_hinges. lra.
Qed.

Section Staircase.
  Variables (K : nat) (delta : R).
  Hypotheses (some_cell : (1 <= K)%nat) (share : 0 < delta <= 1).

  Let K_large : 1 <= INR K := INR_ge_1 K some_cell.
  Let height : 0 < / INR K <= 1 := inverse_in_unit _ K_large.
  Let steep : 1 <= / delta.
  Proof. rewrite <- Rinv_1. apply Rinv_le_contravar; lra. Qed.

  (** * One ramp *)

  Lemma ramp_range x k : 0 <= ramp K delta x k <= / INR K.
  Proof.
    unfold ramp. pose proof (Rmax_r ((ramp_end K k - x) / delta) 0) as H.
    fold (hinge ((ramp_end K k - x) / delta)) in H. name_hinges. lra.
  Qed.

  Lemma ramp_done x k : ramp_end K k <= x -> ramp K delta x k = / INR K.
  Proof. intros H. unfold ramp. rewrite (hinge_off (_ / delta)), hinge_on; nra. Qed.

  Lemma ramp_not_begun x k : x <= ramp_end K k - delta / INR K -> ramp K delta x k = 0.
  Proof.
    intros H. assert (/ INR K = delta / INR K / delta) by (field; lra).
    assert (/ INR K <= (ramp_end K k - x) / delta) by nra.
    unfold ramp. rewrite (hinge_on (_ / delta)), hinge_off; lra.
  Qed.

  Lemma ramp_climbing x k : ramp_end K k - delta / INR K <= x <= ramp_end K k ->
    ramp K delta x k = / INR K - (ramp_end K k - x) / delta.
  Proof.
    intros H. assert (/ INR K = delta / INR K / delta) by (field; lra).
    assert (0 <= (ramp_end K k - x) / delta <= / INR K) by nra.
    unfold ramp. rewrite (hinge_on (_ / delta)), hinge_on; lra.
  Qed.

  Lemma grid_monotone k l : (k <= l)%nat -> INR k / INR K <= INR l / INR K.
  Proof. intros H%le_INR. nra. Qed.

  (** * The values *)

  Lemma stairs_range m x : 0 <= stairs m K delta x <= INR m / INR K.
  Proof. split; [apply Sum_nonneg | apply Sum_le_const]; intros; apply ramp_range. Qed.

  Lemma stairs_top m x : INR m / INR K <= x -> stairs m K delta x = INR m / INR K.
  Proof.
    intros H. unfold stairs. rewrite (Sum_ext _ _ (fun _ => / INR K)); [apply Sum_const|].
    intros k Hk%grid_monotone. apply ramp_done. unfold ramp_end. lra.
  Qed.

  (** In the cell k the earlier ramps are done, and the later ones have not begun. *)
  Lemma stairs_in_cell m k x : (k < m)%nat -> INR k / INR K <= x <= (INR k + 1) / INR K ->
    stairs m K delta x = INR k / INR K + ramp K delta x k.
  Proof.
    intros Hk Hx. induction Hk as [|m Hk IH]; unfold stairs in *; cbn [Sum].
    - f_equal. now apply stairs_top.
    - rewrite IH, (ramp_not_begun x m); [ring|]. apply grid_monotone in Hk.
      unfold ramp_end. rewrite S_INR in *. nra.
  Qed.

  Lemma stairs_flat m k x : (k < m)%nat -> INR k / INR K <= x <= (INR k + 1 - delta) / INR K ->
    stairs m K delta x = INR k / INR K.
  Proof.
    intros Hk Hx. rewrite (stairs_in_cell m k), ramp_not_begun; trivial; [ring | | nra].
    unfold ramp_end. rewrite S_INR. lra.
  Qed.

  (** On the strips too, the staircase stays within one cell below x. *)
  Lemma stairs_below m x : 0 <= x <= (INR m + 1) / INR K -> 0 <= x - stairs m K delta x <= / INR K.
  Proof.
    assert (Start : forall k, x <= INR k / INR K -> ramp K delta x k = 0).
    { intros k Hk. apply ramp_not_begun. unfold ramp_end. rewrite S_INR. nra. }
    induction m as [|m IH]; intros Hx; [unfold stairs; simpl in *; lra|].
    destruct (Rle_lt_dec (INR (S m) / INR K) x); [rewrite stairs_top; lra|]. rewrite S_INR in *.
    destruct (Rle_lt_dec x (INR m / INR K)).
    - unfold stairs in *. cbn [Sum]. rewrite Start; lra.
    - rewrite (stairs_in_cell _ m) by (lia || lra).
      destruct (Rle_lt_dec x (ramp_end K m - delta / INR K)); [rewrite ramp_not_begun; lra|].
      rewrite ramp_climbing; unfold ramp_end in *; rewrite S_INR in *; [|lra].
      assert (/ INR K = delta / INR K / delta) by (field; lra). nra.
  Qed.

  Lemma deep_staircase_rounds m k : (k < m)%nat -> rounds_cell (deep_staircase m K delta) K delta k.
  Proof.
    intros Hk x. unfold value. rewrite eval_deep_staircase. cbn [vector nth].
    split; intros Hx; [now apply stairs_flat|].
    rewrite (stairs_in_cell m k), ramp_climbing; trivial; [| |nra]; unfold ramp_end; rewrite S_INR.
    - field. lra.
    - lra.
  Qed.

  (** * The weights *)

  Lemma ramp_bias_range k : (k < K)%nat -> 0 <= ramp_end K k / delta <= / delta.
  Proof.
    intros Hk%grid_monotone. replace (INR K / INR K) with 1 in Hk by (field; lra).
    assert (0 <= ramp_end K k <= 1) by (unfold ramp_end; pose proof (pos_INR (S k)); nra). nra.
  Qed.

  Lemma deep_staircase_le m : (m <= K)%nat -> block_le (deep_staircase m K delta) (1 / delta).
  Proof.
    intros Hm. unfold deep_staircase. rewrite !block_le_layer, block_le_linear.
    repeat split; intros k; cbn [inputs outputs weight bias]; intros; apply Rabs_le.
    all: unfold eye, zeros; index_cases; try lra.
    pose proof (ramp_bias_range k ltac:(lia)). lra.
  Qed.

  Lemma shallow_staircase_le m : (m <= K)%nat -> block_le (shallow_staircase m K delta) (1 / delta).
  Proof.
    intros Hm. unfold shallow_staircase. rewrite block_le_layer, block_le_linear.
    repeat split; intros i; cbn [inputs outputs weight bias]; intros; apply Rabs_le.
    - lra.
    - assert (i / 2 < K)%nat as ?%ramp_bias_range by (apply Nat.div_lt_upper_bound; lia).
      destruct (Nat.even i); lra.
    - destruct Nat.even; lra.
    - unfold zeros. lra.
  Qed.
End Staircase.

Lemma width_deep_staircase m K delta : width (deep_staircase m K delta) = m.
Proof. unfold width. simpl. lia. Qed.

Lemma width_shallow_staircase m K delta : width (shallow_staircase m K delta) = (2 * m)%nat.
Proof. unfold width. simpl. lia. Qed.
