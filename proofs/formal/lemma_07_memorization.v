(** Lemma 7: a Transformer returns any labels at finitely many separated sequences.

    This file follows the paper, with one network for each of the two cases: Lemma 14 numbers the
    tokens, and Lemma 15 looks their labels up. memorization/OneNetwork.v has a single network
    for both cases.

    Stated in statements/minimax/Lemma07.v. *)

From Coq Require Import Reals List Permutation Lra Lia Psatz.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Tables Dot.
From Lemmaformer Require Import Sequences Stages Rounds Tallies LabelLookup Encoding.
From Lemmaformer Require Import lemma_18_soft_maximum lemma_19_token_ids lemma_14_contextual_map.
From Lemmaformer Require Export PrintedRange.
Import ListNotations.
Open Scope R_scope.

(** The network for the radius [radius], with bounds for tokens that are s times longer. *)
Lemma memorizer_exists v d n N radius phi u X Y s R_ By :
  (1 <= d)%nat -> (1 <= n)%nat -> (1 <= N)%nat -> 0 < radius -> 0 < phi -> 1 <= s ->
  separated d n N radius phi X -> token_direction d n N X u ->
  (v = Printed -> no_repeated_tokens d n N radius phi X u) -> mat_le N n Y By ->
    consistent d n N X Y ->
  let r' := id_radius d n N radius phi in
  (2 * r' + 1) * (stretch v n N * (((s + 1) * r' + raised v) * longest_profile v n)) + (s + 1) * r'
    <= R_ ->
  round_bound v n N r' <= R_ -> 2 * r' + 1 <= R_ ->
  exists T, returns n N T X Y /\
    has_size d 5 n (2, Nat.max d 5)%nat (3, 3)%nat (3, 11)%nat (3, Nat.max 5 (n * N - 1))%nat T /\
    weights_within T (Rmax R_ (2 * By)) (round_sharpness v n N r') /\
    forall Z k, short d n (s * radius) Z -> (k < n)%nat ->
      Rabs (run T Z O k) <= (4 * (INR n * INR N - 1) * R_ + 1) * By.
Proof.
  intros Hd Hn HN Hr Hphi Hs HX Hu printed HY agree r' range rounds_le digits_le.
  pose proof (proj1 Hu) as unit. assert (0 < r') by now apply id_radius_pos.
  (* Lemma 14 gives each token an id of size at most R, and different contexts ids 2 apart. *)
  edestruct (context_ids_apart v d n N radius phi u) with (X := X) as (w & Hw & apart); trivial.
  set (id := context_id v d n N radius phi u w) in *.
  assert (ids_le : forall Z k, short d n (s * radius) Z -> (k < n)%nat -> Rabs (id Z k) <= R_).
  { intros Z k HZ Hk. eapply Rle_trans; [|exact range]. now apply context_id_le. }
  (* Lemma 15 looks up the labels. Where two ids are close, consistency makes their labels equal. *)
  destruct (lookup_exists n N (two_digits r') (fun i => id (X i)) Y R_ By)
    as (ending & fits & shallow & narrow & light & exact & small); trivial;
      [lra | now apply two_digits_le | | |].
  { intros i k Hi Hk. apply ids_le; [|easy]. intros l Hl%(proj1 HX i Hi). nra. }
  { intros i j k l Hi Hj Hk Hl same%apart; trivial.
    split; [now apply same_context_id | now apply agree]. }
  (* Put the lookup into the last block. Check the values, the size, the weights and the
     magnitude. *)
  exists (digit_network v d n N radius phi u w ending). split; [|split; [|split]].
  - intros i k Hi Hk. rewrite run_digit_network by easy. apply exact; trivial. apply run_two_digits.
  - replace (3, Nat.max 5 (n * N - 1))%nat with (S (depth ending), Nat.max 5 (n * N - 1))
      by congruence.
    apply digit_network_size; trivial; lia.
  - apply digit_network_weights; trivial; [now apply context_constants_large with u X|].
    eapply Rle_trans; [exact rounds_le | apply Rmax_l].
  - intros Z k HZ Hk. rewrite run_digit_network by easy. apply small.
    unfold r'. rewrite run_two_digits. now apply ids_le.
Qed.

Lemma memorizes_with_positions d n N r phi By X Y : memorizable d n N r phi By X Y ->
  exists T, within_printed_bounds d n N r phi By T /\ returns n N T (fun i => encoded d r (X i)) Y.
Proof.
  intros (Hd & Hn & HN & Hphi & HX & different & HY). assert (Hr : 0 < r) by lra.
  pose proof (INR_ge_1 n Hn). pose proof (id_radius_ge_4 d n N r phi Hd Hn HN Hphi).
  assert (large : 4 <= id_radius d n N r phi) by nra.
  destruct (encoded_no_repeats d n r Hd Hr N phi X Hphi HX Hn HN) as (u & Hu & plain).
  destruct (memorizer_exists Printed d n N ((3 * INR n + 1) * r) phi u (fun i =>
    encoded d r (X i)) Y 1
    (printed_range n N (id_radius d n N ((3 * INR n + 1) * r) phi)) By)
    as (T & exact & size & light & small); trivial; try lia; try nra.
  - now apply encoded_separated.
  - intros i j k l Hi Hj Hk Hl same.
    now destruct (encoded_contexts_differ d n r Hd Hr N phi X Hphi HX i j k l) as [-> ->].
  - unfold printed_range, raised. cbn [counts longest_profile]. rewrite id_radius_scale. nra.
  - rewrite id_radius_scale. now apply printed_round_bound.
  - rewrite id_radius_scale. now apply printed_range_large.
  - exists T. rewrite printed_sharpness in light. rewrite Rmult_1_l in small.
    split; [|easy]. split; [easy|]. split; [easy|].
    split; apply small; auto using short_weaken, encoded_short.
Qed.

Lemma memorizes_without_positions d n N r phi By X Y : memorizable d n N r phi By X Y ->
  consistent d n N X Y -> exists T, within_printed_bounds d n N r phi By T /\ returns n N T X Y.
Proof.
  intros (Hd & Hn & HN & Hphi & HX & _ & HY) agree. assert (Hr : 0 < r) by lra.
  pose proof (INR_ge_1 n Hn). pose proof (id_radius_ge_4 d n N r phi Hd Hn HN Hphi).
  assert (large : 4 <= id_radius d n N r phi) by nra.
  destruct (token_direction_exists d n N X Hd) as [u Hu].
  unfold within_printed_bounds. rewrite id_radius_scale.
  destruct (memorizer_exists Repaired d n N r phi u X Y (3 * INR n + 1)
    (printed_range n N ((3 * INR n + 1) * id_radius d n N r phi)) By)
    as (T & exact & size & light & small); try easy; try lia; try lra.
  - now apply repaired_range.
  - now apply repaired_round_bound.
  - eapply Rle_trans; [|now apply (proj1 (printed_range_large n N _ Hn HN large))]. nra.
  - exists T. split; [|easy]. split; [easy|]. split.
    + eapply weights_within_weaken; [exact light | lra | now apply repaired_sharpness_le].
    + split; apply small; auto using short_weaken, encoded_short.
Qed.

Theorem lemma_7_holds : lemma_7.
Proof. split; [now apply memorizes_with_positions | now apply memorizes_without_positions]. Qed.
