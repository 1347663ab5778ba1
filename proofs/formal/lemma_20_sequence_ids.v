(** Lemma 20: n rounds of attention give every sequence of numbers an id, whatever its order.

    The rounds are in memorization/Rounds.v. Why their profile determines the sequence is in
    memorization/Profiles.v, and the estimates of the id are in memorization/Tallies.v.

    Stated in statements/minimax/Lemma20.v. *)

From Coq Require Import Reals List Permutation Lra Lia Psatz.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Tables Attending.
From Lemmaformer Require Import Stages Rounds Tallies lemma_18_soft_maximum.
From Lemmaformer Require Export Lemma20.
Import ListNotations.
Open Scope R_scope.

Lemma run_sequence_network v n N r' w y k : (k < n)%nat ->
  run (sequence_network v n N r' w) (workspace y) O k =
    sequence_id v n N r' w (fun j => hinge (y j)).
Proof.
  intros Hk. unfold run, sequence_id. cbn [tokens stages first_block sequence_network].
  set (Y := run_block _ _).
  assert (H : forall j, same_below 4 (column Y j) (vector [hinge (y j) + raised v; 1; 0; 0; 0])).
  { intros j. unfold Y, entry_block. generalize (raised v). intros a.
    each_entry; run_network; name_hinges; lra. }
  assert (H0 : forall j, Y O j = hinge (y j) + raised v) by (intros j; apply (H j O); lia).
  unfold id_rounds.
  rewrite (run_rounds false v n _ _ zeros) with (xs := lifted v n (fun j => hinge (y j))).
  - generalize (tally v (round_sharpness v n N r') (ceiling v r') (on_maxima v n N w)
      (on_means v n N w) (lifted v n (fun j => hinge (y j))) n).
    intros z. run_network. name_hinges. lra.
  - intros j. apply Rle_refl.
  - easy.
  - split; [apply map_ext, H0|]. intros j _. rewrite H0. apply H.
  - easy.
Qed.

Lemma sequence_network_works v n N r' x Z : (1 <= n)%nat -> (1 <= N)%nat ->
  ids_separated n N r' x -> (v = Printed -> no_repeats n N x) ->
  stretch v n N * (ceiling v r' * longest_profile v n) <= Z ->
  exists w, let T := sequence_network v n N r' w in
    gives_sequence_ids n N r' x Z T /\
    weights_within T (round_bound v n N r') (round_sharpness v n N r').
Proof.
  intros Hn HN Hx printed HZ.
  (* Some direction w gives different sequences tallies that are far apart. *)
  destruct (sequence_ids_apart v n N r' x Hn HN Hx printed) as (w & Hw & apart).
  pose proof (constants_large v n N r' x Hn HN Hx printed) as large.
  assert (Hr : 0 <= r') by (destruct (Hx O O O O); trivial; lra).
  exists w. split; [split|].
  - (* The size. *)
    apply (rounds_size false v n _ _ _ _ read_tally); cbv; trivial; lia.
  - (* The network computes that tally, of the input after a ReLU. *)
    exists (fun y => sequence_id v n N r' w (fun j => hinge (y j))). split.
    + intros y Hy. split; [|apply run_sequence_network].
      eapply Rle_trans; [apply sequence_id_le with (H := 2 * r'); trivial | exact HZ].
      intros k Hk%Hy. name_hinges. split_Rabs; lra.
    + (* On the data the ReLU changes nothing, so the ids are apart. *)
      intros i j Hi Hj differ. apply Rnot_lt_le. contradict differ. apply apart; trivial.
      enough (E : forall i, (i < N)%nat ->
        sequence_id v n N r' w (x i) = sequence_id v n N r' w (fun k => hinge (x i k)))
        by now rewrite !E.
      intros p Hp. apply sequence_id_symmetric, Permutation_refl', map_ext_in. intros k Hk%in_seq.
      symmetry. apply hinge_on, (Hx p p k k); lia.
  - (* The weights. *)
    assert (2 <= round_bound v n N r').
    { destruct large as [Htop _]. unfold ceiling, raised in Htop.
      destruct v; simpl in *; (eapply Rle_trans; [|apply Rmax_l]); lra. }
    assert (0 <= raised v <= 2) by (unfold raised; destruct v; simpl; lra).
    apply id_rounds_weights; trivial; [lra | |].
    all: apply block_le_maps; repeat apply Forall_cons; try bound_table; easy.
Qed.

Theorem lemma_20_holds : lemma_20.
Proof.
  intros n N r' x Hn HN Hx. cbv zeta.
  rewrite <- repaired_sharpness.
  apply (sequence_network_works Repaired); try easy.
  unfold ceiling, raised. cbn [counts longest_profile]. lra.
Qed.

Theorem lemma_20_without_repeats_holds : lemma_20_without_repeats.
Proof.
  intros n N r' x Hn Hx plain. cbv zeta.
  rewrite <- printed_sharpness.
  apply (sequence_network_works Printed); trivial; [destruct plain; lia|].
  unfold ceiling, raised. cbn [counts longest_profile]. lra.
Qed.
