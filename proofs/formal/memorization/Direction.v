(** Finitely many points have a direction that keeps their shadows apart. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Dot.
From Lemmaformer Require Export Lemma16.
Import ListNotations.
Open Scope R_scope.

(** * Bang's lemma *)

(** s is a sum of the vectors, each with a sign. *)
Inductive signed_sum : list vec -> vec -> Prop :=
| no_terms : signed_sum [] zeros
| one_more e v l s : e = 1 \/ e = -1 -> signed_sum l s ->
    signed_sum (v :: l) (fun i => e * v i + s i).

Lemma best_signs l : forall score : vec -> R,
  exists s, signed_sum l s /\ forall s', signed_sum l s' -> score s' <= score s.
Proof.
  induction l as [|v l IH]; intros score.
  - exists zeros. split; [constructor|]. inversion 1. lra.
  - destruct (IH (fun s => score (fun i => 1 * v i + s i))) as (p & Hp & Bp).
    destruct (IH (fun s => score (fun i => -1 * v i + s i))) as (q & Hq & Bq).
    destruct (Rle_dec (score (fun i => 1 * v i + p i)) (score (fun i => -1 * v i + q i)));
      [exists (fun i => -1 * v i + q i) | exists (fun i => 1 * v i + p i)].
    all: split; [constructor; auto|]; inversion 1 as [|e ? ? s [-> | ->] Hs].
    all: specialize (Bp s Hs); specialize (Bq s Hs); lra.
Qed.

Lemma change_one_sign l s v : signed_sum l s -> In v l ->
  exists e s', (e = 1 \/ e = -1) /\ signed_sum l s' /\ forall i, s' i = 1 * s i - 2 * e * v i.
Proof.
  induction 1 as [|e w l s He Hs IH]; [easy|]. intros [-> | Hv].
  - exists e, (fun i => - e * v i + s i).
    repeat split; [easy | constructor; [lra | easy] | intros; ring].
  - destruct (IH Hv) as (e' & s' & He' & Hs' & E). exists e', (fun i => e * w i + s' i).
    repeat split; [easy | now constructor | intros; rewrite E; ring].
Qed.

Lemma signed_sum_short d l s :
  signed_sum l s -> (forall v, In v l -> magnitude d v <= 1) -> magnitude d s <= INR (length l).
Proof.
  induction 1 as [|e v l s He _ IH]; intros H.
  - rewrite magnitude_zero by easy. simpl. lra.
  - eapply Rle_trans; [apply magnitude_plus|]. rewrite magnitude_scale.
    cbn [length]. rewrite S_INR. replace (Rabs e) with 1 by (split_Rabs; lra).
    pose proof (H v (in_eq _ _)). pose proof (IH (fun w Hw => H w (in_cons _ _ _ Hw))). lra.
Qed.

Lemma bang d l : exists s, signed_sum l s /\ forall v, In v l -> square d v <= Rabs (dot d s v).
Proof.
  destruct (best_signs l (square d)) as (s & Hs & longest). exists s. split; [easy|].
  intros v Hv. destruct (change_one_sign l s v Hs Hv) as (e & s' & He & Hs' & E).
  apply longest in Hs'. rewrite (square_ext d s' _ (fun i _ => E i)), square_expand in Hs'.
  destruct He as [-> | ->]; split_Rabs; lra.
Qed.

(** Bang's sum, for the vectors scaled to length 1. *)
Lemma long_shadows d l : exists s, magnitude d s <= INR (length l) /\
  forall v, In v l -> magnitude d v <= Rabs (dot d s v).
Proof.
  destruct (bang d (map (normalised d) l)) as (s & Hs & long). exists s. split.
  - rewrite <- (map_length (normalised d)). apply signed_sum_short; [easy|].
    intros ? (v & <- & _)%in_map_iff. apply normalised_short.
  - intros v Hv. destruct (magnitude_nonneg d v) as [Hpos | <-]; [|apply Rabs_pos].
    specialize (long _ (in_map _ _ _ Hv)).
    rewrite normalised_square, dot_comm in long by easy.
    rewrite dot_comm, (dot_normalised d v s), Rabs_mult, (Rabs_pos_eq (magnitude d v)); nra.
Qed.

Lemma unit_shadows d l : (1 <= d)%nat -> exists u, square d u = 1 /\
  forall v, In v l -> magnitude d v <= INR (length l) * Rabs (dot d u v).
Proof.
  intros Hd. destruct (long_shadows d l) as (s & short & long).
  assert (exists u, square d u = 1 /\ forall v, dot d s v = magnitude d s * dot d u v)
    as (u & Hu & E).
  { destruct (magnitude_nonneg d s) as [Hpos | Hzero].
    - exists (normalised d s). split; [now apply normalised_square | apply dot_normalised].
    - exists (eye O). split; [apply (Sum_eye d O (eye O)); lia|].
      intros v. rewrite dot_normalised, <- Hzero. ring. }
  exists u. split; [easy|]. intros v Hv%long.
  rewrite E, Rabs_mult, (Rabs_pos_eq _ (magnitude_nonneg d s)) in Hv.
  pose proof (Rabs_pos (dot d u v)). nra.
Qed.

(** * The differences of the points *)

Fixpoint differences (points : list vec) : list vec :=
  match points with [] => [] | x :: l => map (fun y i => x i - y i) l ++ differences l end.

Lemma few_differences points : 2 * INR (length (differences points)) <= INR (length points) ^ 2.
Proof.
  induction points as [|x l IH]; [simpl; lra|]. cbn [differences length].
  rewrite app_length, map_length, plus_INR, S_INR. pose proof (pos_INR (length l)).
  unfold vec in *. lra.
Qed.

Lemma all_differences points x y : In x points -> In y points ->
  x = y \/ In (fun i => x i - y i) (differences points)
        \/ In (fun i => y i - x i) (differences points).
Proof.
  induction points as [|z l IH]; [easy|]. cbn [differences]. rewrite !in_app_iff, !in_map_iff.
  intros [-> | Hx] [<- | Hy]; eauto 6. specialize (IH Hx Hy). tauto.
Qed.

Theorem sharper_direction_exists : lemma_16_sharper.
Proof.
  intros d points Hd. destruct (unit_shadows d (differences points) Hd) as (u & Hu & long).
  exists u. split; [easy|]. intros x y Hx Hy.
  assert (H : euclid d x y <= INR (length (differences points)) * Rabs (dot d u x - dot d u y)).
  { destruct (all_differences points x y Hx Hy) as [-> | [H%long | H%long]].
    - rewrite euclid_self. apply Rmult_le_pos; [apply pos_INR | apply Rabs_pos].
    - now rewrite <- dot_minus_right.
    - now rewrite euclid_comm, Rabs_minus_sym, <- dot_minus_right. }
  assert (1 <= INR (length points)) by (apply INR_ge_1; destruct points; [easy | simpl; lia]).
  apply Rmult_le_reg_l with (INR (length points) ^ 2); [nra|].
  replace (_ * (_ * euclid d x y)) with (2 * euclid d x y) by (field; lra).
  pose proof (few_differences points). pose proof (Rabs_pos (dot d u x - dot d u y)). nra.
Qed.

Lemma PI_above_3 : 3 < PI.
Proof. pose proof PI2_3_2. lra. Qed.

Lemma shadow_factor_small d N : (1 <= d)%nat -> (1 <= N)%nat -> shadow_factor d N <= 2 / INR N ^ 2.
Proof.
  intros Hd%INR_ge_1 HN%INR_ge_1. pose proof PI_above_3.
  apply Rmult_le_compat_r; [left; apply Rinv_0_lt_compat; nra|].
  rewrite <- (sqrt_square 2) by lra. apply sqrt_le_1_alt.
  apply Rmult_le_reg_r with (PI * INR d); [nra|]. field_simplify; nra.
Qed.

Theorem direction_exists : lemma_16.
Proof.
  intros d points Hd. destruct (sharper_direction_exists d points Hd) as (u & Hu & apart).
  exists u. repeat split; [easy | |].
  - intros x y Hx Hy. eapply Rle_trans; [|now apply apart].
    apply Rmult_le_compat_r; [apply sqrt_pos|].
    apply shadow_factor_small; [easy | destruct points; [easy | simpl; lia]].
  - intros x y. rewrite <- dot_minus_right. now apply shadow_short.
Qed.
