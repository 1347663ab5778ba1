(** The network that gives a token one number, for itself and its context. *)

From Coq Require Import Reals List Permutation Lra Lia Psatz.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Tables Attending Dot.
From Lemmaformer Require Import Sequences Stages Rounds Tallies Direction SoftMaximum TokenIds.
From Lemmaformer Require Export Lemma14.
Import ListNotations.
Open Scope R_scope.

Lemma zoom_large r : 0 < r -> 1 <= zoom r * r.
Proof. intros Hr. pose proof (Rmax_r 1 (/ r)). pose proof (Rinv_l r). unfold zoom. nra. Qed.

Section Network.
  Variables (v : variant) (d n N : nat) (r phi : R) (u : vec).
  Hypotheses (Hd : (1 <= d)%nat) (Hn : (1 <= n)%nat) (HN : (1 <= N)%nat).
  Hypotheses (Hr : 0 < r) (Hphi : 0 < phi) (Hu : square d u = 1).
  Let r' := id_radius d n N r phi.

  Let r'_pos : 0 < r'.
  Proof. now apply id_radius_pos. Qed.

  (** The two digits, and the context id, of token k of the sequence Z. *)
  Definition low_digit (Z : mat) : vec := fun k => token_id d r r' u (column Z k).
  Definition high_digit (w : vec) (Z : mat) : R := sequence_id v n N r' w (low_digit Z).
  Definition context_id (w : vec) (Z : mat) (k : nat) : R :=
    (2 * r' + 1) * high_digit w Z + low_digit Z k.

  (** * What the network computes *)

  Lemma run_naming_block Z k w ending :
    same_below 5 (column (run_block (naming_block v d r r' u)
                                    (embed (digit_network v d n N r phi u w ending) Z)) k)
      (vector [low_digit Z k + raised v; 1; 0; 0; low_digit Z k]).
  Proof.
    set (E := embed _ _).
    assert (H : relu (run_affine (id_neuron d (r' / (zoom r * r)) r' u) (column E k)) O =
      low_digit Z k).
    { unfold relu, low_digit, token_id. rewrite run_id_neuron. do 2 f_equal.
      rewrite (dot_ext d u _ u (fun i => zoom r * column Z k i)), dot_scale_right; trivial.
      - pose proof (zoom_large r Hr). field. nra.
      - intros i Hi. unfold column, E, embed, product, zero_matrix.
        cbn [digit_network d_in W_EB B_EB].
        rewrite <- (Sum_eye d i (fun l => Z l k)), <- Sum_scale, Rplus_0_r by easy.
        apply Sum_ext. intros. ring. }
    intros i. change (column (run_block ?B E) k i) with (eval B (column E k) i). revert i H.
    unfold eval. cbn [naming_block hidden final run_hidden].
    generalize (relu (run_affine (id_neuron d (r' / (zoom r * r)) r' u) (column E k))) (raised v).
    intros h a i <-. revert i. each_entry; run_network; ring.
  Qed.

  Lemma run_digit_network w ending Z k : maps 3 1 ending -> (k < n)%nat ->
    run (digit_network v d n N r phi u w ending) Z O k =
    value ending [hinge (high_digit w Z); hinge (- high_digit w Z); low_digit Z k].
  Proof.
    intros fits Hk. apply (run_rounds true v n _ _ (low_digit Z)); trivial; [intros; apply Rmax_r|].
    pose proof (fun k => run_naming_block Z k w ending) as H.
    pose proof (fun k => H k O ltac:(lia)) as H0. split; [apply map_ext, H0|].
    intros j _. unfold column in H0. cbn [first_block digit_network]. fold r'. rewrite H0. apply H.
  Qed.

  Lemma run_two_digits z x :
    run_affine (two_digits r') (vector [hinge z; hinge (- z); x]) O = (2 * r' + 1) * z + x.
  Proof. rewrite <- (hinge_halves z) at 3. generalize r'. intros a. run_network. ring. Qed.

  Lemma run_context_network w Z k : (k < n)%nat ->
    run (context_network v d n N r phi u w) Z O k = context_id w Z k.
  Proof.
    intros Hk. unfold context_network. rewrite run_digit_network by easy. apply run_two_digits.
  Qed.

  (** Tokens that are s times too long give ids of at most this size. *)
  Lemma context_id_le w Z k s : square (profile_size v n) w = 1 -> short d n (s * r) Z ->
    (k < n)%nat ->
    Rabs (context_id w Z k) <=
    (2 * r' + 1) * (stretch v n N * (((s + 1) * r' + raised v) * longest_profile v n))
      + (s + 1) * r'.
  Proof.
    intros Hw HZ Hk. assert (low : forall k, (k < n)%nat -> 0 <= low_digit Z k <= (s + 1) * r').
    { intros l Hl. apply token_id_le; auto. lra. }
    apply Rabs_plus_le; [apply Rabs_mult_le|].
    - apply Rabs_le. lra.
    - apply sequence_id_le; trivial. lra.
    - apply low in Hk. apply Rabs_le. lra.
  Qed.

  (** * Sizes and weights *)

  Lemma digit_network_size w ending last : maps 3 1 ending -> (3 <= last)%nat ->
    (width ending <= last)%nat ->
    has_size d 5 n (2, Nat.max d 5)%nat (3, 3)%nat (3, 11)%nat (S (depth ending), last)
      (digit_network v d n N r phi u w ending).
  Proof.
    intros. apply (rounds_size true); trivial. repeat split. cbn - [Nat.max]. lia.
  Qed.

  Lemma digit_network_weights w ending b : 2 <= ceiling v r' /\ 1 <= stretch v n N ->
    square (profile_size v n) w = 1 -> round_bound v n N r' <= b -> block_le ending b ->
    weights_within (digit_network v d n N r phi u w ending) b (round_sharpness v n N r').
  Proof.
    intros large Hw Hb Hend. apply id_rounds_weights; trivial.
    assert (ceiling v r' <= b /\ 0 <= raised v <= 2) as [Htop ?].
    { unfold ceiling, raised. destruct v; cbn [round_bound counts] in *.
      all: unfold Rmax in Hb; destruct Rle_dec; lra. }
    unfold ceiling in *. fold r'.
    apply block_le_maps. repeat apply Forall_cons; [| bound_table | easy].
    pose proof (inverse_in_unit _ (zoom_large r Hr)).
    apply id_neuron_le; [easy | unfold Rdiv; nra | lra].
  Qed.

  Lemma two_digits_le b : 2 * r' + 1 <= b -> affine_le (two_digits r') b.
  Proof. intros Hb. bound_table. Qed.

  (** * The data *)

  Variable X : nat -> mat.
  Hypotheses (HX : separated d n N r phi X) (direction : token_direction d n N X u).
  Hypothesis printed : v = Printed -> no_repeated_tokens d n N r phi X u.

  Let name (token : list R) : R := token_id d r r' u (vector token).

  Lemma low_digit_name Z k : low_digit Z k = name (token d Z k).
  Proof. symmetry. apply token_id_of_token. Qed.

  Lemma low_digits_names Z : listed n (low_digit Z) = map name (tokens_of d n Z).
  Proof. unfold tokens_of. rewrite map_map. apply map_ext, low_digit_name. Qed.

  Lemma low_digits_near i j k l : (i < N)%nat -> (j < N)%nat -> (k < n)%nat -> (l < n)%nat ->
    Rabs (low_digit (X i) k - low_digit (X j) l) < 2 -> token d (X i) k = token d (X j) l.
  Proof.
    intros Hi Hj Hk Hl near.
    destruct (list_eq_dec Req_EM_T (token d (X i) k) (token d (X j) l)) as [|differ]; [easy|].
    apply (token_ids_apart d n N r phi Hd Hn HN Hr Hphi X u) in differ; trivial.
    unfold low_digit, r' in near. lra.
  Qed.

  Lemma names_differ i j a b : (i < N)%nat -> (j < N)%nat ->
    In a (tokens_of d n (X i)) -> In b (tokens_of d n (X j)) -> name a = name b -> a = b.
  Proof.
    intros Hi Hj (k & Hk & ->)%in_tokens_of (l & Hl & ->)%in_tokens_of E.
    apply low_digits_near; trivial. rewrite !low_digit_name, E. split_Rabs; lra.
  Qed.

  Lemma low_digits_separated : ids_separated n N r' (fun i => low_digit (X i)).
  Proof.
    intros i j k l Hi Hj Hk Hl. split.
    - apply (token_id_le d r r' u _ 1); trivial; [lra|]. rewrite Rmult_1_l. now apply HX.
    - destruct (Rlt_le_dec (Rabs (low_digit (X i) k - low_digit (X j) l)) 2) as [near|];
        [left | now right].
      rewrite !low_digit_name. f_equal. now apply low_digits_near.
  Qed.

  Lemma low_digits_no_repeats : v = Printed -> no_repeats n N (fun i => low_digit (X i)).
  Proof.
    intros [two H]%printed. split; [easy|]. intros i Hi. destruct (H i Hi) as [distinct large].
    split; [|exact large]. rewrite low_digits_names. apply NoDup_map_on; [|easy].
    intros a b. now apply names_differ.
  Qed.

  Lemma context_constants_large : 2 <= ceiling v r' /\ 1 <= stretch v n N.
  Proof. exact (constants_large v n N r' _ Hn HN low_digits_separated low_digits_no_repeats). Qed.

  Lemma same_high_digit w Z Z' :
    Permutation (tokens_of d n Z) (tokens_of d n Z') -> high_digit w Z = high_digit w Z'.
  Proof.
    intros H. apply sequence_id_symmetric. rewrite !low_digits_names. now apply Permutation_map.
  Qed.

  Lemma same_context_id w Z k Z' l : same_context d n Z k Z' l ->
    context_id w Z k = context_id w Z' l.
  Proof.
    intros [E H]. unfold context_id. now rewrite (same_high_digit w Z Z' H), !low_digit_name, E.
  Qed.

  (** For some direction w, ids that are less than 2 apart belong to one token in one context. *)
  Theorem context_ids_apart : exists w, square (profile_size v n) w = 1 /\
    forall i j k l, (i < N)%nat -> (j < N)%nat -> (k < n)%nat -> (l < n)%nat ->
      Rabs (context_id w (X i) k - context_id w (X j) l) < 2 -> same_context d n (X i) k (X j) l.
  Proof.
    destruct (sequence_ids_apart v n N r' _ Hn HN low_digits_separated low_digits_no_repeats)
      as (w & Hw & apart).
    exists w. split; [easy|]. intros i j k l Hi Hj Hk Hl near. unfold context_id in near.
    assert (order : Permutation (tokens_of d n (X i)) (tokens_of d n (X j))).
    { apply (Permutation_map_on name); [intros a b; now apply names_differ|].
      rewrite <- !low_digits_names. apply apart; trivial.
      fold (high_digit w (X i)) (high_digit w (X j)).
      destruct (low_digits_separated i i k k) as [? _], (low_digits_separated j j l l) as [? _];
        trivial.
      clear apart. split_Rabs; nra. }
    split; [|easy]. apply low_digits_near; trivial.
    rewrite (same_high_digit w _ _ order) in near. split_Rabs; lra.
  Qed.

  Lemma context_network_works R_ b :
    (2 * r' + 1) * (stretch v n N * (ceiling v r' * longest_profile v n) + 1) <= R_ ->
    round_bound v n N r' <= b -> 2 * r' + 1 <= b ->
    exists w, let T := context_network v d n N r phi u w in
      contextual_mapping d n N r X R_ T /\ weights_within T b (round_sharpness v n N r').
  Proof.
    intros HR Hb Hb'. destruct context_ids_apart as (w & Hw & apart).
    exists w. split; [split; [|split]|].
    - apply (digit_network_size w (linear (two_digits r'))); cbv; trivial; lia.
    - intros Z k HZ Hk. rewrite run_context_network by easy.
      eapply Rle_trans; [apply (context_id_le w Z k 1); rewrite ?Rmult_1_l; trivial|].
      unfold ceiling in HR. lra.
    - intros i j k l Hi Hj Hk Hl differ. rewrite !run_context_network by easy.
      apply Rnot_lt_le. contradict differ. now apply apart.
    - apply digit_network_weights; trivial; [apply context_constants_large|].
      now apply block_le_linear, two_digits_le.
  Qed.
End Network.

Theorem context_map_without_repeats : lemma_14_without_repeats.
Proof.
  intros d n N r phi X u Hd Hn Hr Hphi HX Hu plain. cbv zeta.
  assert (HN : (1 <= N)%nat) by (destruct plain; lia).
  pose proof (id_radius_pos d n N r phi Hd Hn HN Hr Hphi).
  rewrite <- printed_sharpness. apply context_network_works; trivial; [apply Hu | | | apply Rmax_l].
  - unfold printed_range, ceiling, raised. cbn [counts longest_profile]. lra.
  - apply Rle_max_compat_r. lra.
Qed.
